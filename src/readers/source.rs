//! A file or standard input, as UTF-8 bytes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::{Error, Result};

/// An open input, unzipped and without its byte order mark.
pub struct Source {
    /// What to call it in errors and findings.
    pub name: String,
    /// Its content.
    pub bytes: Box<dyn BufRead + Send>,
}

impl Source {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        let name = if path == "-" { "<stdin>".into() } else { path.display().to_string() };
        match open(path) {
            Ok(bytes) => Ok(Self { name, bytes }),
            Err(error) => Err(Error::Input(format!("cannot read {name}: {error}"))),
        }
    }
}

fn open(path: &Path) -> io::Result<Box<dyn BufRead + Send>> {
    const BUFFER: usize = 1 << 16;
    let mut raw: Box<dyn Read + Send> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    if path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("gz")) {
        raw = Box::new(MultiGzDecoder::new(BufReader::with_capacity(BUFFER, raw)));
    }
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(raw);
    Ok(Box::new(BufReader::with_capacity(BUFFER, text)))
}
