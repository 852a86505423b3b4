//! Sequences of text or binary values.

use std::{fmt, hint::select_unpredictable, sync::Arc};

use bytemuck::{cast, cast_ref, cast_slice};
use bytes::Bytes;
use smallvec::SmallVec;

use crate::{Buffer, BufferMut, View};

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
    pub(crate) fn with_views(&self, views: Buffer<View>) -> Self {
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
