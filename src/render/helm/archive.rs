//! Reads a packed chart into memory. Nothing is written to the disk.

use std::io::{self, Read};

use flate2::read::MultiGzDecoder;

use super::CHART_FILE;
use super::metadata::Metadata;
use crate::source::{SourceFile, decode};
use crate::support::limits;

/// Each file with its path below the chart's folder. `room` is what may still be unpacked, and shrinks.
pub fn unpack(packed: &[u8], room: &mut u64) -> Result<Vec<(String, Vec<u8>)>, String> {
    let mut archive = tar::Archive::new(MultiGzDecoder::new(packed).take(*room));
    let files = read_files(&mut archive);
    *room = archive.into_inner().limit();
    match files {
        _ if *room == 0 => Err(format!("it unpacks to more than the limit of {} MiB", limits::CHART_BYTES >> 20)),
        Err(error) if error.kind() == io::ErrorKind::Unsupported => Err(error.to_string()),
        Err(_) => Err("it is no tar archive packed with gzip, or it is damaged".into()),
        Ok(files) => Ok(files),
    }
}

/// The version that a packed chart gives itself, or why it is no chart.
pub fn version_inside(packed: &[u8]) -> Result<String, String> {
    let mut room = limits::CHART_BYTES;
    let files = unpack(packed, &mut room)?;
    let (_, bytes) = files.into_iter().find(|(name, _)| name == CHART_FILE).ok_or(format!("it has no {CHART_FILE}"))?;
    let metadata = Metadata::read(&SourceFile::detached(decode(bytes).0), None).map_err(|refusal| refusal.message)?;
    Ok(metadata.version.to_string())
}

fn read_files(archive: &mut tar::Archive<impl Read>) -> io::Result<Vec<(String, Vec<u8>)>> {
    let refused = |cause: String| Err(io::Error::new(io::ErrorKind::Unsupported, cause));
    let mut files = Vec::new();
    for entry in archive.entries()? {
        let mut entry = entry?;
        // A link could name any file, and holds nothing itself.
        if !entry.header().entry_type().is_file() {
            continue;
        }
        let path = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
        let names: Vec<_> = path.split('/').skip(1).filter(|name| !matches!(*name, "" | ".")).collect();
        if path.starts_with('/') || path.starts_with("../") || names.is_empty() || names.contains(&"..") {
            return refused("it holds a path that leads out of the chart's folder".into());
        }
        if files.len() >= limits::CHART_FILES {
            return refused(format!("it holds more than the limit of {} files", limits::CHART_FILES));
        }
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes)?;
        files.push((names.join("/"), bytes));
    }
    Ok(files)
}
