//! A set of one-byte codes, laid out for testing a block of them at once.

/// Some of the 256 byte values.
#[derive(Clone)]
pub(crate) struct CodeSet {
    /// For a byte shuffle: bit `code / 16 % 8` of `rows[code / 128][code % 16]`.
    pub(super) rows: [[u8; 16]; 2],
    /// For a CPU that has none: all ones for each member.
    pub(super) flags: [u8; 256],
}

impl CodeSet {
    /// Adds `code` if it is missing, and else removes it.
    #[inline(always)]
    pub(crate) fn toggle(&mut self, code: u8) {
        let code = usize::from(code);
        self.rows[code / 128][code % 16] ^= 1 << (code / 16 % 8);
        self.flags[code] ^= u8::MAX;
    }

    #[inline(always)]
    pub(crate) fn contains(&self, code: u8) -> bool {
        self.flags[usize::from(code)] != 0
    }
}

/// From codes that all differ.
impl FromIterator<u8> for CodeSet {
    fn from_iter<I: IntoIterator<Item = u8>>(codes: I) -> Self {
        let mut set = Self { rows: [[0; 16]; 2], flags: [0; 256] };
        codes.into_iter().for_each(|code| set.toggle(code));
        set
    }
}
