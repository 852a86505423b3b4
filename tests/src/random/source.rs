//! Random tables to follow FROM.

use std::rc::Rc;

use super::{Author, query::are_joinable, schema::parallel_prefix};
use crate::{
    model::{Join, JoinKind, Path, Source, Step, Type},
    reference,
};

impl Author<'_> {
    /// A file, under up to `depth` subqueries and reshapings.
    pub(super) fn source(&mut self, file: usize, depth: usize) -> Option<Source> {
        let plain = Source::File(Rc::clone(&self.files[file]));
        let source = match self.dice.range(0..=39) {
            _ if depth == 0 => return Some(plain),
            0..=8 => self.subquery(file, depth - 1)?,
            9..=12 => self.flatten(file, depth - 1)?,
            13..=15 => self.zip(file, depth - 1)?,
            16..=17 => self.cross(file, depth - 1)?,
            18..=22 if file == 0 && depth == 2 => self.join()?,
            _ => return Some(plain),
        };
        reference::table(&source).records.iter().try_fold(self.room(), |room, record| record.fit(room))?;
        Some(source)
    }

    /// The most values in a reshaped table, since the reference is slow.
    fn room(&self) -> usize {
        (self.files[0].table.records.len() * 40).clamp(30_000, 1_000_000)
    }

    /// A source with its type.
    fn typed_source(&mut self, file: usize, depth: usize) -> Option<(Source, Type)> {
        let source = self.source(file, depth)?;
        let ty = reference::table(&source).ty;
        Some((source, ty))
    }

    fn subquery(&mut self, file: usize, depth: usize) -> Option<Source> {
        let query = self.query_over(file, depth)?;
        let name = (file == 0 && self.dice.percent(15)).then(|| self.dice.name("w"));
        Some(Source::Query(Box::new(query), name))
    }

    fn flatten(&mut self, file: usize, depth: usize) -> Option<Source> {
        let (table, ty) = self.typed_source(file, depth)?;
        let list = self.dice.any(self.catalog(&ty).paths(Type::is_list))?.clone();
        self.disturb(&ty, &list.then(Step::Each));
        Some(Source::Flatten { table: Box::new(table), list, outer: self.dice.percent(35) })
    }

    fn zip(&mut self, file: usize, depth: usize) -> Option<Source> {
        let (table, ty) = self.typed_source(file, depth)?;
        let catalog = self.catalog(&ty);
        let parallel = catalog.paths(Type::is_list).filter(|list| parallel_prefix(&list.last_name()).is_some());
        let list = self.dice.any(parallel)?;
        let (holder, prefix) = (list.parent(), parallel_prefix(&list.last_name())?.to_owned());
        let names = ty.at(&holder).children().iter().map(|field| field.name.clone());
        let mut lists: Vec<_> = names.filter(|name| name.starts_with(&prefix)).collect();
        if lists.iter().any(|list| self.off_limits.contains(list)) {
            return None;
        }
        let prefix = self.dice.percent(50).then_some(prefix);
        if prefix.is_none() {
            self.dice.shuffle(&mut lists);
        }
        Some(Source::Zip { table: Box::new(table), holder, lists, prefix, name: self.dice.name("z") })
    }

    fn cross(&mut self, file: usize, depth: usize) -> Option<Source> {
        let (table, ty) = self.typed_source(file, depth)?;
        let catalog = self.catalog(&ty);
        let lists = || catalog.paths(Type::is_list).filter(|list| list.named() == **list);
        let holds_structs = |list: &&Path| !ty.at(list).is_map() && ty.at(&list.then(Step::Each)).is_struct();
        let outer = self.dice.any(lists().filter(holds_structs))?.clone();
        let inner = self.dice.any(lists().filter(|inner| inner.scope().encloses(&outer.scope())))?.clone();
        Some(Source::Cross { table: Box::new(table), outer, inner, name: self.dice.name("c") })
    }

    fn join(&mut self) -> Option<Source> {
        let ((left, left_type), (right, right_type)) = (self.typed_source(0, 1)?, self.typed_source(1, 1)?);
        let on_the_right = |name| right_type.children().iter().any(|field| field.name == name);
        if left_type.children().iter().any(|field| on_the_right(field.name.clone())) {
            return None;
        }
        let columns = |ty| self.catalog(ty).visible_from(&Path::RECORD);
        let (left_columns, right_columns) = (columns(&left_type), columns(&right_type));
        let keys = (0..self.dice.pick(&[1, 1, 2])).map(|_| {
            let left = self.dice.any(&left_columns)?;
            let right = self.dice.any(right_columns.iter().filter(|right| are_joinable(left, right)))?;
            Some((left.clone(), right.clone()))
        });
        let keys = keys.collect::<Option<_>>()?;
        let atoms = [self.dice.pick(&left_columns), self.dice.pick(&right_columns)];
        let condition = self.dice.percent(30).then(|| self.dice.condition(&atoms));
        let kind = self.dice.pick(&[JoinKind::Inner, JoinKind::Inner, JoinKind::Left, JoinKind::Semi, JoinKind::Anti]);
        let join = Join { left, right, keys, condition, kind };
        (reference::pairs(&join) <= self.room() / 4).then(|| Source::Join(Box::new(join)))
    }
}
