//! Every test runs its queries with and without the plug-in, and compares.

#[path = "../../benches/common/answer.rs"]
mod answer;
mod author;
mod files;
mod meaning;
mod memory;
mod pair;
mod plans;
#[path = "../../benches/common/race.rs"]
mod race;
mod random;
#[path = "../../benches/common/tpch.rs"]
mod tpch;
