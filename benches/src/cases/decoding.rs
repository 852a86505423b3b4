//! From a page's bytes to levels, masks and lists.

use bytes::Bytes;
use striate_kernel::{BitmapMut, BufferMut, Hybrid, LeafScopes, Levels, unpack};
use striate_tests::parquet::hybrid::{encode, pack};

use crate::{Case, orders::Orders, plain::Unsigned};

/// The definition levels of `item.amount` where an order has no items, where an amount is null, and where it is not.
const EMPTY: u8 = 1;
const NULL: u8 = 3;
const PRESENT: u8 = 4;

/// The repetition and definition levels of `item.amount`.
fn levels() -> (Vec<u8>, Vec<u8>) {
    let orders = Orders::new();
    let slots = orders.lists.iter().flat_map(|list| {
        let definition = |item: usize| if orders.amounts[item].is_some() { PRESENT } else { NULL };
        let items = list.clone().map(move |item| (u8::from(item > list.start), definition(item)));
        items.chain(list.is_empty().then_some((0, EMPTY)))
    });
    slots.unzip()
}

/// Levels as writers encode them.
fn encoded(levels: &[u8], width: u8) -> Bytes {
    encode(&Vec::from_iter(levels.iter().map(|&level| level.into())), width, 8).into()
}

/// Takes `count` values off the front of `packed`, one at a time.
fn scalar_unpack(packed: &mut &[u8], width: u8, count: usize, mut emit: impl FnMut(u32)) {
    let (mut pending, mut bits) = (0u64, 0);
    for _ in 0..count {
        while bits < width {
            pending |= u64::from(*packed.split_off_first().expect("whole groups")) << bits;
            bits += 8;
        }
        emit((pending & ((1 << width) - 1)) as u32);
        (pending, bits) = (pending >> width, bits - width);
    }
}

/// Decodes levels of at most eight bits.
fn scalar_decode(mut encoded: &[u8], width: u8, count: usize) -> Vec<u8> {
    let mut levels = Vec::with_capacity(count + 8);
    while levels.len() < count {
        let varint = encoded.iter().position(|byte| *byte < 0x80).and_then(|last| encoded.split_off(..=last));
        let header = varint.expect("a run").iter().rfold(0, |high, byte| high << 7 | usize::from(byte & 0x7f));
        if header & 1 == 1 {
            scalar_unpack(&mut encoded, width, header / 2 * 8, |level| levels.push(level as u8));
        } else {
            levels.resize(levels.len() + header / 2, *encoded.split_off_first().expect("a value"));
        }
    }
    levels.truncate(count);
    levels
}

/// Bit-packed dictionary codes.
pub fn unpack_13_bits() -> Case {
    let count = 8192;
    let packed = pack(&Orders::new().numbers(count, 1 << 13), 13);
    let same = packed.clone();
    let kernel = move || {
        let mut codes = BufferMut::with_capacity(count);
        unpack(&packed, 13, count, &mut codes);
        codes.freeze()
    };
    Case::new(count, kernel, move || {
        let mut codes = Vec::with_capacity(count);
        scalar_unpack(&mut &same[..], 13, count, |code| codes.push(code));
        Unsigned(codes)
    })
}

/// Definition levels of three bits, in short runs, to bytes.
pub fn decode_levels() -> Case {
    let (_, levels) = levels();
    let (count, page) = (levels.len(), encoded(&levels, 3));
    let same = page.clone();
    let kernel = move || {
        let mut levels = BufferMut::with_capacity(count);
        Hybrid::new(page.clone(), 3).and_then(|mut page| page.read_bytes(count, &mut levels)).expect("sound levels");
        levels
    };
    Case::new(count, kernel, move || Unsigned(scalar_decode(&same, 3, count)))
}

/// Repetition levels of one bit, straight to a mask.
pub fn decode_levels_to_mask() -> Case {
    let (levels, _) = levels();
    let (count, page) = (levels.len(), encoded(&levels, 1));
    let same = page.clone();
    let kernel = move || {
        let mut mask = BitmapMut::default();
        Hybrid::new(page.clone(), 1).and_then(|mut page| page.read_bits(count, &mut mask)).expect("sound levels");
        mask.freeze()
    };
    Case::new(count, kernel, move || Vec::from_iter(scalar_decode(&same, 1, count).into_iter().map(|level| level == 1)))
}

/// Decoded levels to the lists that they describe.
pub fn find_lists() -> Case {
    let (repetition, definition) = levels();
    let levels = [(&repetition, 1), (&definition, PRESENT)]
        .map(|(bytes, max)| Levels::from_bytes(bytes, max).expect("sound levels"));
    let kernel = move || LeafScopes::new(&levels[0], &levels[1], &[EMPTY + 1]).expect("whole records").nesting(1);
    Case::new(repetition.len(), kernel, move || {
        let (mut offsets, mut items) = (Vec::with_capacity(repetition.len()), 0u32);
        for (&repetition, &definition) in repetition.iter().zip(&definition) {
            if repetition == 0 {
                offsets.push(items);
            }
            items += u32::from(definition > EMPTY);
        }
        offsets.push(items);
        Unsigned(offsets)
    })
}
