//! A file or standard input, as UTF-8 bytes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::{Error, Result};

const BUFFER: usize = 1 << 16;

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
        Ok(Self::open_with_gauge(path)?.0)
    }

    /// Also returns the means to show progress.
    pub fn open_with_gauge(path: &Path) -> Result<(Self, Gauge)> {
        let name = if path == "-" { "<stdin>".into() } else { path.display().to_string() };
        let open = || {
            if path == "-" {
                return Ok((decode(io::stdin())?, None));
            }
            let file = File::open(path)?;
            io::Result::Ok((decode(file.try_clone()?)?, Some(file)))
        };
        let (bytes, file) = open().map_err(|error| Error::Input(format!("cannot read {name}: {error}")))?;
        Ok((Self { name, bytes }, Gauge { file, position: 0 }))
    }
}

/// Tells how a [`Source`] advances through its file on disk, whose position it shares.
pub struct Gauge {
    file: Option<File>,
    position: u64,
}

impl Gauge {
    /// The bytes read since the last call. A pipe gives 0.
    pub fn advance(&mut self) -> u64 {
        let position = self.file.as_mut().and_then(|file| file.stream_position().ok()).unwrap_or(0);
        position.saturating_sub(std::mem::replace(&mut self.position, position))
    }
}

fn decode(raw: impl Read + Send + 'static) -> io::Result<Box<dyn BufRead + Send>> {
    let mut raw = BufReader::with_capacity(BUFFER, raw);
    let raw: Box<dyn Read + Send> = if raw.fill_buf()?.starts_with(b"\x1f\x8b") {
        Box::new(MultiGzDecoder::new(raw))
    } else {
        Box::new(raw)
    };
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(raw);
    Ok(Box::new(BufReader::with_capacity(BUFFER, text)))
}
