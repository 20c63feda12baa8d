//! One call, from question to answer.

use crate::index::Place;
use crate::link::Links;
use crate::scores::Scores;
use crate::selection::Selection;
use crate::*;

/// How many similar examples an answer carries.
pub const MAX_EXAMPLES: usize = 20;

pub enum Engine<'a> {
    Model(&'a mut Model),
    Rules,
}

impl Engine<'_> {
    pub fn reborrow(&mut self) -> Engine<'_> {
        match self {
            Self::Model(model) => Engine::Model(model),
            Self::Rules => Engine::Rules,
        }
    }
}

/// `interrupt` is called every few milliseconds, and may unwind.
pub fn prune(index: &Index, engine: Engine, request: &Request, interrupt: &dyn Fn()) -> Result<Answer> {
    request.validate()?;
    let links = Links::new(index, request);
    let mut selection = Selection::new(request.max_tables as usize);
    for table in request.include.iter().filter_map(|&id| index.position(id)) {
        selection.keep(Place::table(table), Reason::Included);
    }
    let (scores, similarities, is_sure) = match engine {
        Engine::Rules => {
            rules::select(index, &links, request, &mut selection);
            (None, examples::word_overlap(index, &links), true)
        }
        Engine::Model(model) => {
            let margin = request.margin.unwrap_or(model.default_margin());
            let scores = model.score(index, &links, interrupt)?;
            let similarities = model.example_similarities(index, &links);
            let is_sure = model::select(index, &links, &scores, &similarities, margin, &mut selection);
            (Some(scores).filter(|scores| !scores.leads.is_empty()), similarities, is_sure)
        }
    };
    interrupt();
    let no_scores = Scores::default();
    let known_scores = scores.as_ref().unwrap_or(&no_scores);
    let mut warnings = Vec::new();
    let joins = joins::between(index, &links, known_scores, &mut selection, &mut warnings);
    let tables = kept_tables(index, known_scores, &mut selection);
    if selection.truncated {
        warnings.push(format!("max_tables ({}) left out tables that may be needed", request.max_tables));
    }
    let status = match tables.len() {
        0 => Status::NoMatch,
        kept if kept == index.tables().len() => Status::AllKept,
        _ if is_sure => Status::Ok,
        _ => Status::Unsure,
    };
    let mut terms: Vec<Term> = Vec::new();
    for link in links.terms.iter().filter(|link| selection.reason(link.place).is_some()) {
        if !terms.contains(link.source) {
            terms.push(link.source.clone());
        }
    }
    let similar = examples::ranking(&similarities).into_iter().take(MAX_EXAMPLES);
    Ok(Answer {
        question: request.question.to_owned(),
        status,
        warnings,
        tables,
        joins,
        values: links
            .values
            .iter()
            .filter(|link| selection.reason(link.place).is_some())
            .map(|link| link.source.clone())
            .collect(),
        thresholds: Thresholds {
            table: scores.as_ref().map(|scores| scores.threshold(Place::table(0))),
            column: scores.as_ref().map(|scores| scores.threshold(Place::column(0, 0))),
        },
        truncated: selection.truncated,
        scored: scored(index, known_scores),
        terms,
        examples: similar.map(|example| index.examples()[example].clone()).collect(),
    })
}

fn kept_tables(index: &Index, scores: &Scores, selection: &mut Selection) -> Vec<KeptTable> {
    let positions = selection.tables();
    let describe = |position: usize| {
        let table = &index.tables()[position];
        // A query that does not filter on the partition key reads every partition.
        for column in table.partition_key.iter().filter_map(|name| table.column_position(name)) {
            selection.keep(Place::column(position, column), Reason::Key);
        }
        let columns = index.columns_of(position).zip(&table.columns).filter_map(|(place, column)| {
            Some(KeptColumn {
                reason: selection.reason(place)?,
                name: column.name.clone(),
                type_name: column.type_name.clone(),
                score: scores.score(place),
                comment: column.comment.clone(),
                labels: column.labels.clone(),
            })
        });
        Some(KeptTable {
            id: table.id,
            schema: table.schema.clone(),
            name: table.name.clone(),
            kind: table.kind,
            score: scores.score(Place::table(position)),
            reason: selection.reason(Place::table(position))?,
            comment: table.comment.clone(),
            columns: columns.collect(),
        })
    };
    let mut tables: Vec<_> = positions.into_iter().filter_map(describe).collect();
    tables.sort_by(|a, b| b.score.unwrap_or(-2.0).total_cmp(&a.score.unwrap_or(-2.0)));
    tables
}

fn scored(index: &Index, scores: &Scores) -> Vec<Scored> {
    let places = scores
        .ranking()
        .into_iter()
        .flat_map(|table| std::iter::once(Place::table(table)).chain(index.columns_of(table)));
    let score = |place: Place| {
        Some(Scored {
            table: index.tables()[place.table].id,
            column: place.column,
            score: scores.score(place)?,
        })
    };
    places.filter_map(score).collect()
}
