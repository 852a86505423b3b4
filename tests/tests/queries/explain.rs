//! EXPLAIN shows the leaves that are read, the scope of each step and what may be skipped.

use striate::Options;

use crate::{answer, with_samples};

/// The lines of the plan, with single spaces.
fn plan(sql: &str) -> Vec<String> {
    let lines = answer(&with_samples(&format!("EXPLAIN {sql}")), &Options::default()).unwrap();
    lines.iter().map(|line| Vec::from_iter(line.field("plan").text().split_whitespace()).join(" ")).collect()
}

#[track_caller]
fn assert_shows(plan: &[String], text: &str) {
    assert!(plan.iter().any(|line| line.contains(text)), "no {text:?} in {plan:#?}");
}

#[test]
fn only_the_named_leaves_are_read_each_at_its_scope() {
    let plan = plan("SELECT country, SUM(item.amount) FROM $orders WHERE id > 2 GROUP BY 1");
    assert_shows(&plan, "RECORD read values of country");
    assert_shows(&plan, "item read values of item.amount");
    assert_shows(&plan, "may skip what fails");
    assert!(!plan.iter().any(|line| line.contains("qty") || line.contains("tag")), "{plan:#?}");
}

#[test]
fn the_keys_of_a_join_let_the_other_side_skip() {
    let wanted = "(SELECT event FROM $collisions)";
    assert_shows(&plan(&format!("SELECT id FROM $orders JOIN {wanted} ON id = event")), "may skip id outside the keys");
    assert_shows(&plan(&format!("SELECT id FROM $orders WHERE id IN {wanted}")), "may skip id outside the keys");
    let left = plan(&format!("SELECT id FROM $orders LEFT JOIN {wanted} ON id = event"));
    assert!(!left.iter().any(|line| line.contains("may skip")), "{left:#?}");
}
