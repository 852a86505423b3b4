//! One record batch as bytes: an Arrow IPC stream, then its CRC-32.

use arrow_array::RecordBatch;
use arrow_ipc::{reader::StreamDecoder, writer::StreamWriter};
use arrow_schema::ArrowError;
use bytes::Bytes;

pub fn encode(batch: &RecordBatch) -> Result<Vec<u8>, ArrowError> {
    let mut writer = StreamWriter::try_new(Vec::new(), batch.schema_ref())?;
    writer.write(batch)?;
    let mut bytes = writer.into_inner()?;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(bytes)
}

/// The arrays share the memory of `bytes` if it is aligned.
pub fn decode(bytes: Bytes) -> Result<RecordBatch, ArrowError> {
    let damaged = || ArrowError::IpcError("the bytes are damaged or cut short".into());
    let (stream, _) = bytes
        .split_last_chunk()
        .filter(|(stream, checksum)| crc32fast::hash(stream).to_le_bytes() == **checksum)
        .ok_or_else(damaged)?;
    StreamDecoder::new().decode(&mut bytes.slice_ref(stream).into())?.ok_or_else(damaged)
}
