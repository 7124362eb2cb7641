//! Learning the few short rules that imply all the others.
