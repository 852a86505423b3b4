//! Text and binary as 16-byte views, laid out as Arrow's are.

use std::{fmt, hint::select_unpredictable, sync::Arc};

use bytemuck::{Pod, Zeroable, bytes_of, cast, cast_slice};
use bytes::Bytes;

use crate::{Buffer, BufferMut};

/// One text: its length, then either all its bytes or the first four and where to find them all.
///
/// ```text
/// up to 12 bytes   | length | bytes, then zeros        |
/// longer           | length | prefix | buffer | offset |
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct View(pub u128);

/// For each length up to the first that is not inline, the bits of a view that hold text.
static KEPT: [u128; View::INLINE + 2] = {
    let (mut masks, mut len) = ([0xffff_ffff << 32; View::INLINE + 2], 0);
    while len <= View::INLINE {
        masks[len] = ((1 << (8 * len)) - 1) << 32;
        len += 1;
    }
    masks
};

impl View {
    /// The longest text that a view holds by itself.
    pub const INLINE: usize = 12;

    /// A view of the `len` bytes at `offset` in `data`, which is buffer number `buffer`.
    #[inline(always)]
    pub fn new(data: &[u8], buffer: u32, offset: usize, len: usize) -> Self {
        // Reading past the text's end makes the copy a fixed one, with no branch on the length.
        let head = match data[offset..].first_chunk() {
            Some(&head) => u128::from_le_bytes(head),
            None => data[offset..].iter().rev().fold(0, |head, &byte| head << 8 | u128::from(byte)),
        };
        let head = head << 32 & KEPT[len.min(Self::INLINE + 1)];
        let place = select_unpredictable(len <= Self::INLINE, 0, u64::from(buffer) | (offset as u64) << 32);
        Self(u128::from(place) << 64 | head | u128::from(len as u32))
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

    /// The text of the first of `views`, and whatever lies after it, so that SIMD can read whole blocks.
    #[inline(always)]
    pub(crate) fn onward<'a>(views: &'a [Self], buffers: &'a [Bytes]) -> &'a [u8] {
        let [len, _, buffer, offset] = cast::<_, [u32; 4]>(views[0]).map(|field| field as usize);
        // Lengths on either side of the limit are often mixed, so this must not branch on them.
        let is_inline = len <= Self::INLINE;
        let apart = buffers.get(select_unpredictable(is_inline, 0, buffer)).map_or(&[][..], |buffer| buffer);
        &select_unpredictable(is_inline, cast_slice(views), apart)[select_unpredictable(is_inline, 4, offset)..]
    }

    /// The same text, once `count` more buffers have been put before its own.
    #[inline(always)]
    fn after_buffers(self, count: usize) -> Self {
        Self(self.0 + ((select_unpredictable(self.size() <= Self::INLINE, 0, count) as u128) << 64))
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
