//! Searches for a constant pattern, which first screen the texts by a few of its bytes.

use regex::Regex;
use striate_kernel::{Call, Lane, Selection, Type, Vector, function::Function};
use striate_tests::random::Dice;

use crate::on_every_tier;

/// `ſ` and `K` are cases of `s` and `k`, and `A` differs from `a` just as `@` does from a backtick.
fn text(dice: &mut Dice, longest: usize) -> String {
    let pieces = ["a", "a", "a", "s", "s", "k", "A", "S", "ſ", "\u{212a}", "é", "@", "`", "\0"];
    dice.several(0..=longest, |dice| dice.pick(&pieces)).concat()
}

/// Texts of many lengths, some of which have `part`.
fn texts(dice: &mut Dice, part: &str) -> Vec<String> {
    dice.several(1..=60, |dice| {
        let longest = dice.pick(&[0, 5, 20, 90]);
        [text(dice, longest), if dice.percent(30) { part } else { "" }.into(), text(dice, longest)].concat()
    })
}

fn check(function: Function, texts: &[String], pattern: &str, twin: impl Fn(&str) -> bool) {
    let args =
        [&texts.iter().map(String::as_str).collect(), &Vector::constant(&pattern.into(), Lane::Text, texts.len())];
    let found = Call::new(function, &[Type::Text; 2], Type::Bool).run(&args, texts.len(), &Selection::All);
    assert_eq!(found, texts.iter().map(|text| twin(text)).collect(), "{pattern:?} in {texts:?}");
}

#[test]
fn a_part_is_found_at_any_place() {
    on_every_tier(|dice| {
        for longest in [2, 6, 80] {
            let part = text(dice, longest);
            let texts = texts(dice, &part);
            check(Function::Contains, &texts, &part, |text| text.contains(&part));
            check(Function::LikePieces, &texts, &format!("%{part}%s%"), |text| {
                text.split_once(&part).is_some_and(|(_, rest)| rest.contains('s'))
            });
        }
    });
}

#[test]
fn a_regular_expression_matches_in_any_case_that_it_allows() {
    on_every_tier(|dice| {
        let (part, other) = (text(dice, 5), text(dice, 2));
        let texts = texts(dice, &part.replace('s', "ſ").replace('a', "A"));
        let shapes = [
            format!("(?i){part}"),
            format!("{other}.*(?i){part}$"),
            format!("{part}|{other}k"),
            format!("[@`]{part}k?"),
        ];
        for pattern in shapes {
            let regex = Regex::new(&pattern).unwrap();
            check(Function::Regexp, &texts, &pattern, |text| regex.is_match(text));
        }
    });
}
