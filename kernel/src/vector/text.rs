//! Text and binary as 16-byte views, laid out as Arrow's are.

use std::{fmt, hint::select_unpredictable, sync::Arc};

use bytemuck::{Pod, Zeroable, bytes_of, cast, cast_ref, cast_slice};
use bytes::Bytes;
use smallvec::SmallVec;
use wide::u8x16;

use crate::{Buffer, BufferMut};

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
    fn after_buffers(self, count: usize) -> Self {
        let [len, prefix, buffer, offset]: [u32; 4] = cast(self);
        cast([len, prefix, buffer + select_unpredictable(len as usize <= Self::INLINE, 0, count as u32), offset])
    }
}

/// A sequence of texts or binary values.
///
/// ```
/// use striate_kernel::Texts;
///
/// let texts: Texts = ["short", "too long to fit in its view"].into_iter().collect();
/// assert_eq!(texts.get(1), b"too long to fit in its view");
/// ```
#[derive(Clone)]
pub struct Texts {
    views: Buffer<View>,
    buffers: Arc<[Bytes]>,
}

impl Texts {
    /// Shares the caller's views and buffers. Reading a view that points outside them panics.
    pub fn new(views: Buffer<View>, buffers: impl Into<Arc<[Bytes]>>) -> Self {
        Self { views, buffers: buffers.into() }
    }

    /// The number of texts.
    pub fn len(&self) -> usize {
        self.views.len()
    }

    /// Whether there are no texts.
    pub fn is_empty(&self) -> bool {
        self.views.is_empty()
    }

    /// The views.
    #[inline]
    pub fn views(&self) -> &Buffer<View> {
        &self.views
    }

    /// The buffers that long views point into.
    #[inline]
    pub fn buffers(&self) -> &[Bytes] {
        &self.buffers
    }

    /// One text.
    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        self.views[index].bytes(&self.buffers)
    }

    /// Every text, in order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        let buffers = &*self.buffers;
        self.views.iter().map(move |view| view.bytes(buffers))
    }

    /// Other views into the same buffers.
    pub fn with_views(&self, views: Buffer<View>) -> Self {
        Self { views, buffers: self.buffers.clone() }
    }

    /// A copy that holds only these texts, so that the pages around them can be freed.
    pub fn compacted(&self) -> Self {
        self.iter().collect()
    }

    /// The sequences end to end. No text is copied.
    pub fn concat<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let parts: Vec<_> = parts.into_iter().collect();
        let (mut views, mut buffers) =
            (BufferMut::with_capacity(parts.iter().map(|part| part.len()).sum()), Vec::new());
        for part in parts {
            let before = buffers.len();
            for (out, view) in views.append(part.len()).iter_mut().zip(part.views.iter()) {
                *out = view.after_buffers(before);
            }
            buffers.extend_from_slice(&part.buffers);
        }
        Self::new(views.freeze(), buffers)
    }
}

/// Where the bytes of some [`Texts`] lie: in their views, and then in each buffer.
pub(crate) struct Sources<'a>(SmallVec<[&'a [u8]; 4]>);

impl<'a> Sources<'a> {
    pub(crate) fn new(texts: &'a Texts) -> Self {
        Self([cast_slice(&texts.views)].into_iter().chain(texts.buffers.iter().map(|buffer| &**buffer)).collect())
    }

    #[inline(always)]
    pub(crate) fn reader(&self) -> TextReader<'_> {
        TextReader { views: cast_slice(self.0[0]), sources: &self.0 }
    }
}

/// Finds texts without a branch on their length, since those on either side of the inline limit are often mixed.
#[derive(Clone, Copy)]
pub(crate) struct TextReader<'a> {
    pub(crate) views: &'a [View],
    sources: &'a [&'a [u8]],
}

impl<'a> TextReader<'a> {
    #[inline(always)]
    pub(crate) fn get(self, slot: usize) -> &'a [u8] {
        &self.onward(&self.views[slot], slot)[..self.views[slot].size()]
    }

    /// The text of `view`, which is at `slot`, and whatever lies after it, so that SIMD can read whole blocks.
    #[inline(always)]
    pub(crate) fn onward(self, view: &View, slot: usize) -> &'a [u8] {
        let [len, _, buffer, offset] = cast_ref::<_, [u32; 4]>(view).map(|field| field as usize);
        let is_inline = len <= View::INLINE;
        let source = self.sources[select_unpredictable(is_inline, 0, buffer + 1)];
        &source[select_unpredictable(is_inline, slot * size_of::<View>() + 4, offset)..]
    }
}

impl<T: AsRef<[u8]>> FromIterator<T> for Texts {
    fn from_iter<I: IntoIterator<Item = T>>(texts: I) -> Self {
        let mut builder = TextsMut::default();
        texts.into_iter().for_each(|text| builder.push(text.as_ref()));
        builder.freeze()
    }
}

impl fmt::Debug for Texts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.iter().map(String::from_utf8_lossy)).finish()
    }
}

/// Texts that grow at their end, with their own copy of the bytes.
#[derive(Clone, Default)]
pub struct TextsMut {
    views: BufferMut<View>,
    buffers: Vec<BufferMut<u8>>,
}

impl TextsMut {
    /// A buffer is closed at this size, so that growing never copies much and offsets fit in a view.
    const BUFFER_SIZE: usize = 1 << 20;

    /// The number of texts.
    pub fn len(&self) -> usize {
        self.views.len()
    }

    /// Whether there are no texts.
    pub fn is_empty(&self) -> bool {
        self.views.is_empty()
    }

    /// The views so far.
    #[inline]
    pub fn views(&self) -> &[View] {
        &self.views
    }

    /// One text.
    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        self.views[index].bytes(&self.buffers)
    }

    /// Appends a copy of `text`, which must be shorter than 2 GiB.
    #[inline]
    pub fn push(&mut self, text: &[u8]) {
        assert!(i32::try_from(text.len()).is_ok(), "a text of {} bytes", text.len());
        if text.len() <= View::INLINE {
            return self.views.push(View::new(text, 0, 0, text.len()));
        }
        if self.buffers.last().is_none_or(|open| open.len() + text.len() > Self::BUFFER_SIZE) {
            self.buffers.push(BufferMut::with_capacity(if self.buffers.is_empty() { 0 } else { Self::BUFFER_SIZE }));
        }
        let number = self.buffers.len() - 1;
        let open = &mut self.buffers[number];
        let offset = open.len();
        open.extend_from_slice(text);
        let prefix = u32::from_le_bytes([text[0], text[1], text[2], text[3]]);
        self.views.push(cast([text.len() as u32, prefix, number as u32, offset as u32]));
    }

    /// Ends the building.
    pub fn freeze(self) -> Texts {
        let buffers: Vec<_> = self.buffers.into_iter().map(|buffer| buffer.freeze().into_bytes()).collect();
        Texts::new(self.views.freeze(), buffers)
    }
}
