//! One text as a 16-byte view, laid out as Arrow's are.

use std::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable, bytes_of, cast};
use wide::u8x16;

/// One text: its length, then either all its bytes or the first four and where to find them all.
///
/// ```text
/// up to 12 bytes   | length | bytes, then zeros        |
/// longer           | length | prefix | buffer | offset |
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct View(pub u128);

/// `N` bytes, up to 32, of which the first `count` are all ones and the rest zeros.
///
/// ```
/// assert_eq!(striate_kernel::leading_bytes::<3>(2), [255, 255, 0]);
/// ```
#[inline(always)]
pub fn leading_bytes<const N: usize>(count: usize) -> [u8; N] {
    static WINDOW: [[u8; 32]; 2] = [[u8::MAX; 32], [0; 32]];
    *WINDOW.as_flattened()[32 - count.min(N)..].first_chunk().expect("at most 32 bytes")
}

/// The first sixteen of `bytes`, padded with zeros. Reading past a text's end makes its copy a fixed one.
#[inline(always)]
pub(crate) fn head(bytes: &[u8]) -> [u8; 16] {
    match bytes.first_chunk() {
        Some(&head) => head,
        None => bytes.iter().rev().fold(0, |head, &byte| head << 8 | u128::from(byte)).to_le_bytes(),
    }
}

impl View {
    /// The longest text that a view holds by itself.
    pub const INLINE: usize = 12;

    /// A view of the `len` bytes at `offset` in `data`, which is buffer number `buffer`.
    #[inline(always)]
    pub fn new(data: &[u8], buffer: u32, offset: usize, len: usize) -> Self {
        Self::with_head(head(&data[offset..]), len, buffer, offset)
    }

    /// A view of the `len` bytes at `offset` in buffer number `buffer`, given the sixteen from there on.
    #[inline(always)]
    pub fn with_head(head: [u8; 16], len: usize, buffer: u32, offset: usize) -> Self {
        let [first, second, third, _]: [u32; 4] = cast(head);
        Self::with_length(cast([len as u32, first, second, third]), buffer, offset)
    }

    /// The same, given the text's length in four bytes and then the twelve from `offset` on, as a PLAIN page has them.
    #[inline(always)]
    pub fn with_length(stored: [u8; 16], buffer: u32, offset: usize) -> Self {
        let len = cast::<_, Self>(stored).size();
        let place = u64::from(buffer) | (offset as u64) << 32;
        let (held, place) = select_unpredictable(len <= Self::INLINE, (len, 0), (4, place));
        cast(u8x16::from_array(stored) & u8x16::from_array(leading_bytes(4 + held)) | cast::<_, u8x16>([0, place]))
    }

    /// The text's length in bytes.
    #[inline(always)]
    pub fn size(self) -> usize {
        self.0 as u32 as usize
    }

    /// Its first four bytes, padded with zeros, the first one lowest.
    #[inline(always)]
    pub(crate) fn prefix(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// Whether its length and prefix let it start with `part`. If that has at most four bytes, it does.
    #[inline(always)]
    pub(crate) fn may_start_with(self, part: Self) -> bool {
        let known = u32::MAX.unbounded_shr(32 - 8 * part.size().min(4) as u32);
        (self.prefix() & known == part.prefix()) & (self.size() >= part.size())
    }

    /// The text, given the buffers that it may point into.
    #[inline(always)]
    pub fn bytes<'a>(&'a self, buffers: &'a [impl AsRef<[u8]>]) -> &'a [u8] {
        let [_, _, buffer, offset]: [u32; 4] = cast(*self);
        match self.size() {
            len @ ..=Self::INLINE => &bytes_of(self)[4..4 + len],
            len => &buffers[buffer as usize].as_ref()[offset as usize..][..len],
        }
    }

    /// The same text, once `count` more buffers have been put before its own.
    #[inline(always)]
    pub(super) fn after_buffers(self, count: usize) -> Self {
        let [len, prefix, buffer, offset]: [u32; 4] = cast(self);
        cast([len, prefix, buffer + select_unpredictable(len as usize <= Self::INLINE, 0, count as u32), offset])
    }
}
