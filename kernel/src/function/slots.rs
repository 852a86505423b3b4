//! The parts of a costly loop, which takes one slot at a time. It is given only the slots that are wanted.

use bytemuck::Pod;

use super::{
    blocks::Words,
    outcome::Outcome,
    scalar::text::{LONGEST, Text},
};
use crate::{
    Bitmap, BufferMut, Flat, Native, Texts, View,
    simd::BLOCK,
    vector::{Sources, TextReader},
};

/// What to AND a slot with, so that a lone value serves every slot.
fn slot_mask(len: usize) -> usize {
    if len == 1 { 0 } else { usize::MAX }
}

pub(super) struct NumberSlots<'a, T> {
    values: &'a [T],
    mask: usize,
}

impl<'a, T: Copy> NumberSlots<'a, T> {
    pub fn new(values: &'a [T]) -> Self {
        Self { values, mask: slot_mask(values.len()) }
    }

    #[inline(always)]
    pub fn get(&self, slot: usize) -> T {
        self.values[slot & self.mask]
    }
}

#[derive(Clone, Copy)]
pub(super) struct TextSlots<'a> {
    reader: TextReader<'a>,
    mask: usize,
}

impl<'a> TextSlots<'a> {
    #[inline(always)]
    pub fn new(sources: &'a Sources) -> Self {
        let reader = sources.reader();
        Self { reader, mask: slot_mask(reader.views.len()) }
    }

    #[inline(always)]
    pub fn get(&self, slot: usize) -> Text<'a> {
        Text::new(self.reader, slot & self.mask)
    }
}

/// The slots that have failed so far. Most loops have none, and allocate nothing.
struct Failures {
    words: Option<BufferMut<u64>>,
    len: usize,
}

impl Failures {
    fn new(len: usize) -> Self {
        Self { words: None, len }
    }

    /// Marks `slot`, and gives it a harmless value.
    #[cold]
    fn mark<T: Default>(&mut self, slot: usize) -> T {
        self.words.get_or_insert_with(|| BufferMut::filled(0, self.len.div_ceil(BLOCK)))[slot / BLOCK] |=
            1 << (slot % BLOCK);
        T::default()
    }

    fn finish(self) -> Option<Bitmap> {
        self.words.map(|words| Bitmap::from_words(words, self.len))
    }
}

#[inline(always)]
fn collect_values<T: Pod + Default>(
    len: usize,
    mut value: impl FnMut(usize) -> Option<T>,
) -> (BufferMut<T>, Option<Bitmap>) {
    let (mut values, mut failures) = (BufferMut::<T>::with_len(len), Failures::new(len));
    for (slot, out) in values.iter_mut().enumerate() {
        *out = value(slot).unwrap_or_else(|| failures.mark(slot));
    }
    (values, failures.finish())
}

#[inline(always)]
pub(super) fn collect_numbers<T: Native>(len: usize, value: impl FnMut(usize) -> Option<T>) -> Outcome {
    let (numbers, failed) = collect_values(len, value);
    Outcome { values: numbers.into(), failed }
}

#[inline(always)]
pub(super) fn collect_bits(len: usize, mut value: impl FnMut(usize) -> Option<bool>) -> Outcome {
    let (mut words, mut failures) = (Words::new(len), Failures::new(len));
    for (start, out) in (0..len).step_by(BLOCK).zip(words.blocks()) {
        let mut word = 0;
        for slot in start..len.min(start + BLOCK) {
            word |= u64::from(value(slot).unwrap_or_else(|| failures.mark(slot))) << (slot % BLOCK);
        }
        *out = word;
    }
    Outcome { values: words.finish().into(), failed: failures.finish() }
}

/// `view` gives a part of the slot's text in `whole`, which is not copied.
#[inline(always)]
pub(super) fn collect_parts(whole: &Flat, len: usize, view: impl FnMut(usize) -> Option<View>) -> Outcome {
    let (views, failed) = collect_values(len, view);
    Outcome { values: whole.texts().with_views(views.freeze()).into(), failed }
}

/// `write` appends a slot's text to those before it.
pub(super) fn collect_texts(len: usize, mut write: impl FnMut(usize, &mut Vec<u8>) -> Option<()>) -> Outcome {
    /// A buffer is closed once it has this much, so that it is written in cache and fills most of a pooled block.
    const FULL: usize = 120 << 10;

    // Beside the copying, a call through a pointer costs nothing, and it keeps to one copy of this loop.
    fn collect(len: usize, write: &mut dyn FnMut(usize, &mut Vec<u8>) -> Option<()>) -> Outcome {
        let (mut views, mut buffers, mut failures) = (BufferMut::with_capacity(len), Vec::new(), Failures::new(len));
        let (mut bytes, mut ends) = (Vec::new(), Vec::new());
        while views.len() < len {
            for slot in views.len()..len {
                let start = bytes.len();
                if write(slot, &mut bytes).is_none() || bytes.len() - start > LONGEST {
                    failures.mark::<()>(slot);
                    bytes.truncate(start);
                }
                ends.push(bytes.len());
                if bytes.len() >= FULL {
                    break;
                }
            }
            // Views are made afterwards, since reading bytes that have just been written would stall.
            let (mut start, mut longest) = (0, 0);
            for (view, end) in views.append(ends.len()).iter_mut().zip(ends.drain(..)) {
                *view = View::new(&bytes, buffers.len() as u32, start, end - start);
                (start, longest) = (end, longest.max(end - start));
            }
            if longest > View::INLINE {
                buffers.push(BufferMut::from_values(bytes.iter().copied()).freeze().into_bytes());
            }
            bytes.clear();
        }
        Outcome { values: Texts::new(views.freeze(), buffers).into(), failed: failures.finish() }
    }
    collect(len, &mut write)
}
