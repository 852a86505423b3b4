//! Random tables against the reference's striping and its assembly automaton.

use bytes::Bytes;
use striate_kernel::{Batch, FieldId, Kind, Schema, Scope};
use striate_scan::{ParquetFile, Projection, ReaderBuilder, Request, Source, Stripe, Tablet, Want, assemble, import};
use striate_tests::{arrow::records, model::Type, random::Dice, reference::dremel};

use crate::{random_file, read, with_seeds};

fn leaves(schema: &Schema) -> Vec<FieldId> {
    schema.ids().filter(|&id| matches!(schema[id].kind, Kind::Leaf(_))).collect()
}

/// `ty` with only the leaves for which `kept` gives true, unless that is none.
fn pruned(ty: &Type, kept: &mut impl Iterator<Item = bool>) -> Option<Type> {
    let mut field = |field: &striate_tests::model::Field| {
        Some(striate_tests::model::Field { ty: pruned(&field.ty, kept)?, ..field.clone() })
    };
    match ty {
        Type::Struct(fields) => {
            Some(Type::Struct(fields.iter().filter_map(field).collect())).filter(|ty| !ty.children().is_empty())
        }
        Type::List(element, style) => Some(Type::List(Box::new(field(element)?), *style)),
        scalar => kept.next()?.then(|| scalar.clone()),
    }
}

#[test]
fn any_leaves_assemble_as_the_automaton_does() {
    with_seeds(150, |dice| {
        let (table, file) = random_file(dice, 120);
        assert_eq!(read(ReaderBuilder::new(file.clone()).unwrap()).unwrap(), table.records);

        let builder = ReaderBuilder::new(file).unwrap();
        let kept: Vec<_> = table.ty.leaves().iter().map(|_| dice.percent(50)).collect();
        let Some(ty) = pruned(&table.ty, &mut kept.iter().copied()) else { return };
        let columns: Vec<_> = ty.leaves().iter().map(|leaf| dremel::stripe(&table.ty, &table.records, leaf)).collect();
        let fields = leaves(builder.schema()).into_iter().zip(kept).filter_map(|(leaf, kept)| kept.then_some(leaf));
        assert_eq!(read(builder.select(fields)).unwrap(), dremel::assemble(&ty, &columns));
    });
}

#[test]
fn stripes_are_the_references_and_assemble_to_their_input() {
    with_seeds(100, |dice| {
        let (table, file) = random_file(dice, 100);
        for whole in ReaderBuilder::new(file).unwrap().build().unwrap().map(Result::unwrap) {
            let start = dice.range(0..=whole.num_rows() / 2);
            let input = whole.slice(start, whole.num_rows() - start);
            let batch = import(&input).unwrap();
            let stripes: Vec<_> =
                leaves(batch.schema()).into_iter().map(|leaf| Stripe::of(&batch, leaf).unwrap()).collect();
            for (stripe, leaf) in stripes.iter().zip(table.ty.leaves()) {
                let slots = dremel::stripe(&table.ty, &records(&input), &leaf);
                let expected: Vec<_> =
                    slots.iter().map(|slot| (slot.repetition as u8, slot.definition as u8)).collect();
                assert_eq!(
                    stripe.repetition.iter().copied().zip(stripe.definition.iter().copied()).collect::<Vec<_>>(),
                    expected
                );
            }
            assert_eq!(assemble(&Stripe::join(batch.schema().clone(), &stripes).unwrap()).unwrap(), input);
        }
    });
}

/// The first row group, as one batch of every field.
fn whole(file: &ParquetFile, source: &dyn Source) -> Batch {
    let projection = Projection::new(file.schema(), file.schema().roots());
    let mut request = Request::new(Scope::Record, projection.wants().collect());
    request.batch_slots = usize::MAX;
    let mut tablet = file.tablet(0, &request).unwrap();
    let len = source.serve(&mut tablet, Tablet::advance).unwrap().unwrap();
    projection.read(&mut tablet, len, source).unwrap()
}

/// Some of what can be asked of the fields that pass `test`.
fn random_wants(dice: &mut Dice, schema: &Schema, test: impl Fn(FieldId) -> bool) -> Vec<Want> {
    let all = schema.ids().filter(|&id| test(id)).flat_map(|id| {
        let own = if schema[id].repeats() {
            Some(Want::Nesting(id))
        } else {
            schema[id].children.is_empty().then_some(Want::Values(id))
        };
        own.into_iter().chain([Want::Present(id)])
    });
    all.filter(|_| dice.percent(40)).collect()
}

fn open(dice: &mut Dice) -> (ParquetFile, Bytes, Batch) {
    let (_, bytes) = random_file(dice, 200);
    let file = ParquetFile::open(&bytes).unwrap();
    let whole = whole(&file, &bytes);
    (file, bytes, whole)
}

#[test]
fn wants_may_be_read_in_any_order_or_not_at_all() {
    with_seeds(150, |dice| {
        let (file, bytes, whole) = open(dice);
        let mut request = Request::new(Scope::Record, random_wants(dice, file.schema(), |_| true));
        request.batch_slots = dice.pick(&[1, 5, 64, 100]);
        let (mut tablet, source, mut done) = (file.tablet(0, &request).unwrap(), &bytes as &dyn Source, 0);
        let eagerness = dice.pick(&[10, 60]);
        while let Some(len) = source.serve(&mut tablet, Tablet::advance).unwrap() {
            let expected = whole.slice(done..done + len);
            dice.shuffle(&mut request.wants);
            for &want in request.wants.iter().filter(|_| dice.percent(eagerness)) {
                let (id, tablet) = (want.field(), &mut tablet);
                match want {
                    Want::Values(_) => assert_eq!(source.serve(tablet, |t| t.values(id)).ok(), expected[id].values),
                    Want::Present(_) => {
                        assert_eq!(source.serve(tablet, |t| t.present(id)).unwrap(), expected.present(id))
                    }
                    Want::Nesting(_) => {
                        assert_eq!(source.serve(tablet, |t| t.nesting(id)).ok(), expected[id].nesting);
                        assert!(len == 1 || expected.occurrences(Scope::List(id)) <= request.batch_slots);
                    }
                }
            }
            done += len;
        }
        assert_eq!(done, whole.len());
    });
}

#[test]
fn batches_of_one_scope_may_divide_records() {
    with_seeds(150, |dice| {
        let (file, bytes, whole) = open(dice);
        let schema = file.schema();
        let Some(base) = dice.any(schema.ids().filter(|&id| schema[id].repeats())).map(Scope::List) else { return };
        let mut request = Request::new(base, random_wants(dice, schema, |id| schema[id].scope == base));
        request.wants.retain(|want| !matches!(want, Want::Nesting(_)));
        request.batch_slots = dice.pick(&[3, 64, 100]);
        let (mut tablet, source, mut done) = (file.tablet(0, &request).unwrap(), &bytes as &dyn Source, 0);
        while let Some(len) = source.serve(&mut tablet, Tablet::advance).unwrap() {
            for &want in request.wants.iter().filter(|_| dice.percent(50)) {
                let (id, part) = (want.field(), done..done + len);
                if let Want::Values(_) = want {
                    let expected = whole[id].values.as_ref().unwrap().slice(part);
                    assert_eq!(source.serve(&mut tablet, |t| t.values(id)).unwrap(), expected);
                } else {
                    assert_eq!(source.serve(&mut tablet, |t| t.present(id)).unwrap(), whole.present(id).slice(part));
                }
            }
            done += len;
        }
        assert_eq!(done, whole.occurrences(base));
    });
}
