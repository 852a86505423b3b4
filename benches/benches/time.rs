//! The time that each operator and its twin take, on the tier that `STRIATE_SIMD` names or else the fastest.

use std::time::Duration;

use criterion::{Criterion, Throughput};

fn main() {
    let brief = Criterion::default().warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    let mut criterion = brief.nresamples(2000).configure_from_args();
    for (name, mut case) in striate_benches::all() {
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(case.values as u64));
        group.bench_function("kernel", |bencher| bencher.iter(&mut case.kernel));
        group.bench_function("twin", |bencher| bencher.iter(&mut case.twin));
    }
    criterion.final_summary();
}
