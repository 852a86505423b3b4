//! An encoder for Parquet's RLE/bit-packed hybrid, a bit at a time.

/// The low `width` bits of each value, low bit first.
pub fn pack(values: &[u32], width: u8) -> Vec<u8> {
    let bits: Vec<_> = values.iter().flat_map(|value| (0..width).map(move |bit| (value >> bit & 1) as u8)).collect();
    bits.chunks(8).map(|byte| byte.iter().rfold(0, |high, bit| high << 1 | bit)).collect()
}

/// Encodes `values`. Between groups of eight, `min_repeat` or more equal values become a repeated run.
pub fn encode(mut values: &[u32], width: u8, min_repeat: usize) -> Vec<u8> {
    let repeats = |values: &[u32]| values.iter().take_while(|value| **value == values[0]).count();
    let mut out = Vec::new();
    while !values.is_empty() {
        let mut starts = (0..values.len()).step_by(8);
        let packed = starts.find(|&start| repeats(&values[start..]) >= min_repeat).unwrap_or(values.len());
        let len = if packed == 0 { repeats(values) } else { packed };
        let mut run = values.split_off(..len).expect("a run lies within the values").to_vec();
        if packed == 0 {
            push_varint(len << 1, &mut out);
            out.extend(&run[0].to_le_bytes()[..width.div_ceil(8).into()]);
        } else {
            // The padding of the last group is not data, so it may be anything.
            run.resize(len.next_multiple_of(8), u32::MAX);
            push_varint(len.div_ceil(8) << 1 | 1, &mut out);
            out.extend(pack(&run, width));
        }
    }
    out
}

fn push_varint(mut value: usize, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}
