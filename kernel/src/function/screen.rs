//! Ruling texts out by four bytes of a constant pattern, before the pattern itself is tried on the rest.

use bytemuck::pod_read_unaligned;
use regex_syntax::{
    ParserBuilder,
    hir::{Class, Hir, HirKind},
};
use striate_expr::Function;
use wide::u8x32;

use crate::{
    Bitmap, BufferMut, Texts, View,
    simd::{BLOCK, Simd, dispatch, first_block},
    vector::Sources,
};

const PROBES: usize = 4;
/// The places in a text that are tried at once.
const STEP: u32 = 32;
/// The bit in which the two cases of an ASCII letter differ.
const CASE: u8 = 0x20;

/// Some bytes of a part that every match has.
#[derive(Clone, Copy)]
pub(super) struct Screen {
    /// Each byte, after its place in the part.
    probes: [(u8, u8); PROBES],
    len: u32,
    /// Whether letters may be in either case. Some characters beyond ASCII then match too, so any of those passes.
    folds: bool,
    /// Whether the texts that pass are just those that match.
    pub is_conclusive: bool,
}

impl Screen {
    /// The screen for a test of texts against `pattern`, if it has one.
    pub fn new(function: Function, pattern: &[u8]) -> Option<Self> {
        match function {
            Function::Contains => Some(Self { is_conclusive: pattern.len() <= PROBES, ..Self::of(pattern, false)? }),
            Function::LikePieces => {
                Self::of(pattern.split(|&byte| byte == b'%').max_by_key(|piece| piece.len())?, false)
            }
            Function::Regexp => {
                let tree = ParserBuilder::new().utf8(false).build().parse(str::from_utf8(pattern).ok()?).ok()?;
                let parts = if let HirKind::Concat(parts) = tree.kind() { parts } else { std::slice::from_ref(&tree) };
                let spelt: Vec<_> = parts.iter().map(spelling).collect();
                let runs = spelt.split(Option::is_none).map(|run| {
                    let bytes: Vec<u8> = run.iter().flatten().flat_map(|(bytes, _)| bytes).copied().collect();
                    (bytes, run.iter().flatten().any(|&(_, folds)| folds))
                });
                let (part, folds) = runs.max_by_key(|(part, _)| part.len())?;
                // A character of several bytes would shift what follows it, unless the probes see it.
                Self::of(if folds { &part[..part.len().min(PROBES)] } else { &part }, folds)
            }
            _ => None,
        }
    }

    fn of(part: &[u8], folds: bool) -> Option<Self> {
        let last = part.len().min(BLOCK).checked_sub(1)?;
        let probes = [0, last.min(1), last.saturating_sub(1), last]
            .map(|at| (at as u8, part[at] | if folds { CASE } else { 0 }));
        Some(Self { probes, len: part.len() as u32, folds, is_conclusive: false })
    }

    /// Which of `texts` may match.
    pub fn passes(self, texts: &Texts) -> Bitmap {
        if self.folds { self.search::<true>(texts) } else { self.search::<false>(texts) }
    }

    /// Most texts need one step, which goes fastest in a loop of its own.
    fn search<const FOLDS: bool>(self, texts: &Texts) -> Bitmap {
        let (sources, mut found) = (Sources::new(texts), BufferMut::with_len(texts.len()));
        let (texts, out) = (sources.reader(), &mut *found);
        let places = move |view: &View| (view.size() as u32).saturating_sub(self.len - 1);
        let firsts = &mut *out;
        let most = dispatch!(move |simd| {
            let mut most = 0;
            for (slot, (view, out)) in texts.views.iter().zip(firsts).enumerate() {
                *out = self.step::<FOLDS>(simd, texts.onward(view, slot), places(view));
                most = most.max(places(view));
            }
            most
        });
        if most > STEP {
            let open = Bitmap::test_pairs(out, texts.views, |found, view| (found == 0) & (places(&view) > STEP));
            dispatch!(move |simd| for &slot in open.indices().iter() {
                let (slot, mut found) = (slot as usize, 0);
                let (bytes, places) = (texts.onward(&texts.views[slot], slot), places(&texts.views[slot]));
                for start in (STEP..places).step_by(STEP as usize) {
                    found |= self.step::<FOLDS>(simd, &bytes[start as usize..], places - start);
                }
                out[slot] = found;
            });
        }
        Bitmap::test(&found, |places| places != 0)
    }

    /// Which of the first `places` of `bytes` pass, as far as one step goes.
    #[inline(always)]
    fn step<const FOLDS: bool>(self, simd: impl Simd, bytes: &[u8], places: u32) -> u32 {
        let (mut spare, mut passes) = (None, [0; BLOCK]);
        let window: &[u8; BLOCK + STEP as usize] = first_block(bytes, &mut spare);
        let [a, b, c, d] = self.probes;
        let load = |(offset, _)| pod_read_unaligned::<u8x32>(&window[usize::from(offset) % BLOCK..][..STEP as usize]);
        let case = u8x32::splat(if FOLDS { CASE } else { 0 });
        let is_equal = |probe: (u8, u8)| (load(probe) | case).simd_eq(u8x32::splat(probe.1));
        let equal = is_equal(a) & is_equal(b) & is_equal(c) & is_equal(d);
        let passing = if FOLDS { equal | load(a) | load(b) | load(c) | load(d) } else { equal };
        passes[..STEP as usize].copy_from_slice(passing.as_array());
        (simd.top_bits(&passes) & !(u64::MAX << places.min(STEP))) as u32
    }
}

/// The bytes that a piece of a regular expression stands for, and whether they are a letter in either case.
fn spelling(piece: &Hir) -> Option<(Vec<u8>, bool)> {
    match piece.kind() {
        HirKind::Literal(literal) => Some((literal.0.to_vec(), false)),
        HirKind::Class(Class::Unicode(class)) => {
            let ascii = class.iter().flat_map(|range| range.start()..=range.end()).take_while(char::is_ascii);
            let [upper, lower] = *Vec::from_iter(ascii.map(|member| member as u8)) else { return None };
            (upper | CASE == lower).then(|| (vec![lower], true))
        }
        _ => None,
    }
}
