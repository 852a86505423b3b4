//! A damaged file gives an error or some records, and never a panic.

use bytes::Bytes;
use striate_expr::Expr;
use striate_kernel::Kind;
use striate_scan::ReaderBuilder;

use crate::{assert_mentions, random_file, read, spelt, with_seeds};

#[test]
fn a_truncated_file_is_refused() {
    with_seeds(5, |dice| {
        let (_, file) = random_file(dice, 20);
        for len in [0, 3, 8, file.len() / 2, file.len() - 1] {
            assert_mentions(&spelt(file.slice(..len)), "truncated");
        }
    });
}

#[test]
fn changed_bytes_never_cause_a_panic() {
    with_seeds(40, |dice| {
        let (_, file) = random_file(dice, 60);
        let refusals = (0..60).filter(|_| {
            let mut bytes = file.to_vec();
            for _ in 0..dice.pick(&[1, 1, 2, 30]) {
                let (place, bit) = (dice.range(0..=file.len() - 1), 1 << dice.range(0..=7));
                bytes[place] = dice.pick(&[0, 0xff, file[place] ^ bit]);
            }
            let Ok(mut builder) = ReaderBuilder::new(Bytes::from(bytes)) else { return true };
            let schema = builder.schema().clone();
            if let Some(leaf) = dice.any(schema.ids().filter(|&id| matches!(schema[id].kind, Kind::Leaf(_))))
                && let Ok(condition) = Expr::call("=", vec![Expr::field(&schema, leaf).unwrap(), "7".into()])
            {
                builder = builder.filter(condition);
            }
            read(builder).is_err()
        });
        assert!(refusals.count() > 0);
    });
}
