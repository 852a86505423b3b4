//! Where each output goes in a result record.

use super::{evaluate::View, place::Place};
use crate::model::{Expr, Field, Kind, ListStyle, Name, Output, Path, Step, Type, Value};

/// The shape of a result, with an expression at each leaf. Its structs and lists mirror those of the input.
pub enum Template {
    Value(Expr),
    Struct {
        mirrors: Path,
        fields: Vec<(Name, Template)>,
        /// Whether it was given an expression of its own scope, which a null element has a value for.
        never_null: bool,
    },
    List {
        mirrors: Path,
        element: Box<Template>,
    },
}

impl Template {
    /// One row per group.
    pub fn flat(table: &Type, outputs: &[Output]) -> Self {
        let field = |output: &Output| match output {
            Output::Bare(path) => (path.last_name(), Self::Value(Expr::path(table, path))),
            Output::Aliased(expr, alias) => (alias.clone(), Self::Value(expr.clone())),
        };
        Self::Struct { mirrors: Path::RECORD, fields: outputs.iter().map(field).collect(), never_null: true }
    }

    /// One record per record, nested like the input.
    pub fn nested(table: &Type, outputs: &[Output]) -> Self {
        let mut record = Self::empty(table, Path::RECORD);
        for output in outputs {
            match output {
                Output::Bare(path) => record.mention(table, path, path),
                Output::Aliased(expr, alias) => record.place(table, expr, alias),
            }
        }
        record
    }

    fn place(&mut self, table: &Type, expr: &Expr, alias: &Name) {
        let (value, home) = match &expr.kind {
            Kind::Path(list) if table.at(&list.named()).is_list() => (Self::whole(table, list), list.clone()),
            Kind::Path(path) => (Self::whole(table, path), expr.scope.clone()),
            _ => (Self::Value(expr.clone()), expr.scope.clone()),
        };
        let is_own_path = matches!(&expr.kind, Kind::Path(path) if *path == home);
        if !is_own_path && table.at(&home).is_struct() {
            return self.reach(table, &home).push(alias, value, true);
        }
        // It becomes a list of its own, as many levels deep as the one that it stands beside.
        let beside = home.named();
        let levels = (beside.len()..home.len()).rev().map(|steps| home.prefix(steps));
        let list = levels.fold(value, |element, mirrors| Self::List { mirrors, element: Box::new(element) });
        self.reach(table, &beside.parent()).push(alias, list, false);
    }

    fn push(&mut self, name: &Name, value: Self, of_own_scope: bool) {
        let Self::Struct { fields, never_null, .. } = self else { panic!("only a struct takes fields") };
        fields.push((name.clone(), value));
        *never_null |= of_own_scope;
    }

    /// The mirror of `path`, made along with those above it if this is their first mention.
    fn reach(&mut self, table: &Type, path: &[Step]) -> &mut Self {
        path.iter().fold(self, |template, step| match (template, step) {
            (Self::List { element, .. }, Step::Each) => element,
            (Self::Struct { mirrors, fields, .. }, Step::Field(name)) => {
                let place = fields.iter().position(|field| field.0 == *name).unwrap_or_else(|| {
                    fields.push((name.clone(), Self::empty(table, mirrors.then(step.clone()))));
                    fields.len() - 1
                });
                &mut fields[place].1
            }
            _ => panic!("paths come from the type"),
        })
    }

    /// A mirror of `path` with no fields yet.
    fn empty(table: &Type, mirrors: Path) -> Self {
        match table.at(&mirrors) {
            Type::Struct(_) => Self::Struct { mirrors, fields: Vec::new(), never_null: false },
            Type::List(..) => Self::List { element: Box::new(Self::empty(table, mirrors.then(Step::Each))), mirrors },
            _ => Self::Value(Expr::path(table, &mirrors)),
        }
    }

    /// A mirror of `path` and everything beneath it.
    fn whole(table: &Type, path: &Path) -> Self {
        let mut whole = Self::empty(table, path.clone());
        whole.mention(table, path, &Path::RECORD);
        whole
    }

    /// Mirrors `path` and all beneath it. `steps` lead there from here.
    fn mention(&mut self, table: &Type, path: &Path, steps: &Path) {
        let mirror = self.reach(table, steps);
        for leaf in table.at(path).leaves() {
            mirror.reach(table, &leaf);
        }
    }

    /// The result at `place`.
    pub fn fill(&self, view: &View, place: &Place) -> Value {
        match self {
            Self::Value(expr) => view.output(expr, place),
            Self::Struct { mirrors, never_null: false, .. } | Self::List { mirrors, .. }
                if place.read(mirrors).is_null() =>
            {
                Value::Null
            }
            Self::Struct { fields, .. } => {
                Value::Struct(fields.iter().map(|(name, field)| (name.clone(), field.fill(view, place))).collect())
            }
            Self::List { mirrors, element } => {
                let elements = view.occurrences(place, &mirrors.then(Step::Each));
                Value::List(elements.iter().map(|place| element.fill(view, place)).collect())
            }
        }
    }

    /// The type of the result. A map stays one while it has just its key and its value.
    pub fn ty(&self, table: &Type) -> Type {
        match self {
            Self::Value(expr) => expr.ty.clone(),
            Self::Struct { fields, .. } => Type::Struct(
                fields.iter().map(|(name, field)| Field::optional(name.clone(), field.ty(table))).collect(),
            ),
            Self::List { mirrors, element } => {
                let element = element.ty(table);
                let names = element.children().iter().map(|field| &*field.name);
                let is_map = table.at(mirrors).is_map() && names.eq(["key", "value"]);
                let style = if is_map { ListStyle::Map } else { ListStyle::List };
                Type::List(Box::new(Field::optional("element", element)), style)
            }
        }
    }
}
