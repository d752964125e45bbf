//! A chain's analysis as JSON.

use serde_json::{Value, json};

use super::{Analysis, Shown};
use crate::output::json::{number, set, to_text};

pub fn of<T: Shown>(analysis: &Analysis<T>) -> String {
    let Analysis { file, cycle, .. } = analysis;
    let names = |states| analysis.names(states).collect::<Value>();
    let list = |values: &[T]| values.iter().map(T::json).collect::<Value>();

    let mut document = json!({ "states": file.labels.as_slice() });
    let rescaled = |&(state, sum): &(usize, f64)| json!({ "state": file.labels.as_slice()[state], "sum": sum });
    document["rescaled"] = file.rescaled.iter().map(rescaled).collect();
    let classes = file.chain.classes().map(|class| {
        let mut entry = json!({ "states": names(class.states()), "closed": class.is_closed() });
        set(
            &mut entry,
            "period",
            class.period().ok_or("the state is never returned to"),
        );
        entry
    });
    document["classes"] = classes.collect();
    let laws = analysis.stationary.as_ref();
    set(
        &mut document,
        "stationary",
        laws.map(|laws| laws.iter().map(|law| list(law)).collect::<Value>()),
    );

    document["reversible"] = cycle.is_none().into();
    let states = cycle.as_ref().map(|cycle| names(&cycle.states));
    set(
        &mut document,
        "cycle",
        states.ok_or("every cycle is as likely as its reverse"),
    );
    if let Some(cycle) = cycle {
        document["cycle_forward"] = cycle.forward.json();
        document["cycle_backward"] = cycle.backward.json();
        document["cycle_ln_ratio"] = number(cycle.ln_forward - cycle.ln_backward);
    }

    if !analysis.from.is_empty() {
        document["from"] = names(&analysis.from);
    }
    for answer in &analysis.hitting {
        document[answer.key] = list(&answer.by_state);
        if let Some(value) = &answer.from_start {
            document[format!("{}_from", answer.key)] = value.json();
        }
    }
    if let Some((steps, law)) = &analysis.law_after {
        document["steps"] = (*steps).into();
        document["law_after"] = list(law);
    }
    if let Some(bound) = analysis.error_bound() {
        document["relative_error_bound"] = bound.into();
    }
    to_text(&document)
}
