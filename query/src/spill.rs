//! Where partial states wait when memory is short.

use std::{
    env, fmt,
    fs::File,
    io::{self, Seek, SeekFrom, Write},
    path::PathBuf,
    sync::{Arc, Mutex, RwLock, Weak},
};

use arrow_array::RecordBatch;
use striate_scan::Source;

use crate::ipc;

/// Gives back a state that a [`Spill`] has kept, as often as it is called. Dropping it frees the state.
pub type Spilled = Box<dyn Fn() -> io::Result<RecordBatch> + Send + Sync>;

/// The caller's store for the states of grouping and DISTINCT that do not fit in memory.
pub trait Spill: fmt::Debug + Send + Sync {
    /// Takes over the states of some groups, all from one hash partition.
    fn keep(&self, states: RecordBatch) -> io::Result<Spilled>;
}

/// Keeps states in files that have no name, so that the system removes them however the process ends.
#[derive(Debug, Default)]
pub struct TemporaryFiles {
    /// Absent for the system's temporary folder.
    folder: Option<PathBuf>,
    /// The file that is being filled, and its length.
    open: Mutex<(Weak<SharedFile>, u64)>,
}

/// A writer has it alone, since on Windows even a read by position moves the cursor.
type SharedFile = RwLock<File>;

/// A file goes when all its states have. At this size that happens soon enough, and few files are open.
const FILE_BYTES: u64 = 1 << 30;

impl TemporaryFiles {
    /// Files in `folder`. The default is the system's temporary folder, which `TMPDIR` sets.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..Self::default() }
    }

    fn folder(&self) -> PathBuf {
        self.folder.clone().unwrap_or_else(env::temp_dir)
    }

    /// Gives the file, and where the bytes start in it.
    fn append(&self, bytes: &[u8]) -> io::Result<(Arc<SharedFile>, u64)> {
        let mut open = self.open.lock().expect("no writer panics");
        let (file, start) = match open.0.upgrade() {
            Some(file) if open.1 < FILE_BYTES => (file, open.1),
            _ => (Arc::new(tempfile::tempfile_in(self.folder())?.into()), 0),
        };
        let mut writer = file.write().expect("no writer panics");
        writer.seek(SeekFrom::Start(start))?;
        writer.write_all(bytes)?;
        drop(writer);
        *open = (Arc::downgrade(&file), start + bytes.len() as u64);
        Ok((file, start))
    }
}

impl Spill for TemporaryFiles {
    fn keep(&self, states: RecordBatch) -> io::Result<Spilled> {
        let bytes = ipc::encode(&states).map_err(io::Error::other)?;
        let in_folder = |error: io::Error| {
            io::Error::new(error.kind(), format!("a temporary file in {}: {error}", self.folder().display()))
        };
        let (file, start) = self.append(&bytes).map_err(in_folder)?;
        let range = start..start + bytes.len() as u64;
        Ok(Box::new(move || {
            let bytes = file.read().expect("no writer panics").read_range(range.clone())?;
            ipc::decode(bytes).map_err(io::Error::other)
        }))
    }
}
