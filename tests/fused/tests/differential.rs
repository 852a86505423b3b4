//! Fused loops, the kernel's loops and the scalar reference give the same values, nulls and errors, on every tier.

use std::{path::PathBuf, rc::Rc};

use striate::{Extensions, Options};
use striate_expr::{Binder, Clause, Expr, Schema, Value, syntax};
use striate_kernel::{Batch, Program, Tier, Totals, Vector, fused::Kernel};
use striate_tests::{
    arrow, compare,
    model::{self, File, Output, Query, Select, Source},
    random::Sample,
    reference::{self, Expected},
};

/// What the build script made of one sample.
struct Generated {
    seed: u64,
    schema: fn() -> Schema,
    kernels: &'static [&'static Kernel],
    programs: &'static [fn() -> Program],
    totals: &'static [fn() -> Totals],
}

include!(concat!(env!("OUT_DIR"), "/samples.rs"));

impl Generated {
    fn file(&self) -> PathBuf {
        PathBuf::from(env!("OUT_DIR")).join(format!("{}.parquet", self.seed))
    }

    fn bind(&self, expr: &model::Expr) -> [Expr; 1] {
        [Binder::new(&(self.schema)()).bind(&syntax::parse_expr(&expr.to_string()).unwrap(), Clause::Select).unwrap()]
    }

    /// The table in pieces that end inside a block and on its edge, with its numbers in their narrowest lanes or not.
    fn batches(&self) -> Vec<Batch> {
        let rows = striate::query(&format!("SELECT * FROM '{}'", self.file().display()), &Options::default()).unwrap();
        let whole = Batch::concat(&Vec::from_iter(rows.map(|batch| striate_scan::import(&batch.unwrap()).unwrap())));
        let pieces = [0..0, 0..1, 1..4, 4..11, 11..75, 0..whole.len()].map(|records| whole.slice(records));
        pieces.iter().flat_map(|piece| [narrowed(piece), piece.clone()]).collect()
    }
}

fn narrowed(batch: &Batch) -> Batch {
    let narrow =
        |values: &Vector| Vector::with_validity(values.packed().flatten().narrowed(), values.validity().cloned());
    let column =
        |field| striate_kernel::Column { values: batch[field].values.as_ref().map(narrow), ..batch[field].clone() };
    Batch::new(batch.schema().clone(), batch.len(), batch.schema().ids().map(column).collect())
}

/// A value, with one NaN and one zero.
fn canonical(value: Value) -> Value {
    match value {
        Value::F32(bits) => canonical(f64::from(f32::from_bits(bits)).into()),
        Value::F64(bits) if f64::from_bits(bits).is_nan() => f64::NAN.into(),
        Value::F64(bits) => (f64::from_bits(bits) + 0.0).into(),
        _ => value,
    }
}

/// Each slot's value or error.
fn slots(vector: &Vector) -> Vec<Result<Value, String>> {
    let slot = |(slot, value)| vector.slice(slot..slot + 1).check().map(|()| canonical(value));
    vector.to_values().into_iter().enumerate().map(|each| slot(each).map_err(|error| error.to_string())).collect()
}

fn total(mut totals: Totals, batch: &Batch) -> Result<Value, String> {
    let total = totals.update(batch).and_then(|()| totals.finish());
    total.map(|mut values| canonical(values.remove(0))).map_err(|error| error.to_string())
}

#[test]
fn fused_loops_agree_with_the_kernels_own() {
    let (mut runs, mut fused_runs) = (0, 0);
    for generated in GENERATED {
        let (sample, batches) = (Sample::new(generated.seed), generated.batches());
        for (tier, batch) in Tier::available().flat_map(|tier| batches.iter().map(move |batch| (tier, batch))) {
            let place = |expr| format!("seed {} on {tier}, {} records: {expr}", generated.seed, batch.len());
            for (expr, start) in sample.projections.iter().zip(generated.programs) {
                let (mut fused, mut unfused) = (start(), Program::new(&generated.bind(expr), &[]).unwrap());
                let [got, wanted] = tier.enter(|| [fused.run(batch), unfused.run(batch)]);
                assert_eq!(slots(&got[0]), slots(&wanted[0]), "{}", place(expr));
                for step in [2, 9] {
                    let records = (0..batch.len()).map(|record| record % step == 1).collect();
                    let [got, wanted] =
                        tier.enter(|| [start().run_on(batch, &records), unfused.run(&batch.filter(&records))]);
                    assert_eq!(slots(&got[0]), slots(&wanted[0]), "one in {step} of {}", place(expr));
                }
                runs += 1;
                fused_runs += usize::from(fused.fused().any(|call| call.fused_slots() > 0));
            }
            for (expr, start) in sample.totals.iter().zip(generated.totals) {
                let unfused = Totals::new(&generated.bind(expr), &[]).unwrap();
                tier.enter(|| assert_eq!(total(start(), batch), total(unfused, batch), "{}", place(expr)));
            }
        }
    }
    println!("{fused_runs} of {runs} runs were fused, on {:?}", Vec::from_iter(Tier::available().map(Tier::name)));
    assert!(fused_runs > runs / 5, "too few runs reach a fused loop to test them");
}

#[test]
fn queries_with_fused_kernels_agree_with_the_reference() {
    for generated in GENERATED {
        let Sample { table, projections, totals } = Sample::new(generated.seed);
        let from = Source::File(Rc::new(File { path: generated.file(), table }));
        let select = |expr, group_by| Select {
            outputs: vec![Output::Aliased(expr, "v".into())],
            group_by,
            ..Select::all(from.clone())
        };
        let projections = projections.into_iter().map(|expr| select(expr, None));
        for query in projections.chain(totals.into_iter().map(|expr| select(expr, Some(Vec::new())))).map(Query::Select)
        {
            let expected = reference::expect(&query);
            for (tier, kernels) in Tier::available().flat_map(|tier| [(tier, &[][..]), (tier, generated.kernels)]) {
                let extensions = Extensions { kernels: kernels.to_vec(), ..Extensions::default() };
                let options = Options { threads: 1, extensions, ..Options::default() };
                let rows = tier.enter(|| striate::query(&query.to_string(), &options)).unwrap();
                let got = rows.map(|batch| Ok(arrow::records(&batch?))).collect::<striate::Result<Vec<_>>>();
                let fault = match (&expected, got) {
                    (Expected::Answer(table) | Expected::AnswerOrError(table), Ok(got)) => {
                        compare::difference(&got.concat(), table)
                    }
                    (Expected::Answer(_), Err(error)) => Some(error.to_string()),
                    (Expected::Error, Ok(_)) => Some("no error".into()),
                    _ => None,
                };
                assert_eq!(fault, None, "seed {} on {tier}, with {} kernels: {query}", generated.seed, kernels.len());
            }
        }
    }
}
