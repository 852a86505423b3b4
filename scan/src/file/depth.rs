//! Refuses a schema that is too deep before anything recurses over it.

use crate::{Error, Result, encoding::Cursor, page::thrift};

/// The most groups around a leaf. It allows 255 lists of two groups each, which is the most that levels can tell apart.
const MAX_GROUPS: usize = 512;

/// Checks the schema in `footer`. What it cannot read, it leaves to the footer's parser.
pub(super) fn check(footer: &[u8]) -> Result<()> {
    const SCHEMA: i64 = 2;
    const NUM_CHILDREN: i64 = 5;
    // For each group around the next element, how many children it has still to come.
    let mut open: Vec<i64> = Vec::new();
    thrift::fields(&mut Cursor(footer), |input, id, wire| {
        if id != SCHEMA {
            return thrift::skip(input, wire);
        }
        for _ in 0..thrift::list(input)?.0 {
            while open.pop_if(|children| *children == 0).is_some() {}
            open.last_mut().into_iter().for_each(|children| *children -= 1);
            thrift::fields(input, |input, id, wire| match id {
                NUM_CHILDREN => input.zigzag().map(|children| open.extend(Some(children).filter(|&count| count > 0))),
                _ => thrift::skip(input, wire),
            })?;
            (open.len() <= MAX_GROUPS).then_some(())?;
        }
        // The rest of the footer is far longer, and does not matter.
        None
    });
    if open.len() > MAX_GROUPS {
        return Err(Error::Unsupported(format!("a schema more than {MAX_GROUPS} groups deep")));
    }
    Ok(())
}
