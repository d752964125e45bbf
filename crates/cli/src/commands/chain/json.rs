//! A chain's analysis as JSON.

use markov::Class;
use serde_json::{Value, json};

use super::{Analysis, Shown};
use crate::output::json::{number, set, to_text};

/// Many laws over all states are nearly all zeros, so past both limits they are not spelled out.
const MOST_LAWS: usize = 10;
const MOST_ENTRIES: usize = 100_000;

pub(super) fn of<T: Shown>(analysis: &Analysis<T>) -> String {
    let Analysis { file, cycle, .. } = analysis;
    let names = |states| analysis.names(states).collect::<Value>();
    let list = |values: &[T]| values.iter().map(T::json).collect::<Value>();

    let mut document = json!({ "states": file.labels.as_slice() });
    let rescaled = |&(state, sum): &(usize, f64)| json!({ "state": file.labels.as_slice()[state], "sum": sum });
    document["rescaled"] = file.rescaled.iter().map(rescaled).collect();
    let laws = stationary_laws(analysis);
    let classes = file.chain.classes().map(|class| {
        let mut entry = json!({ "states": names(class.states()), "closed": class.is_closed() });
        set(
            &mut entry,
            "period",
            class.period().ok_or("the state is never returned to"),
        );
        if let Some(masses) = analysis
            .stationary
            .as_ref()
            .ok()
            .filter(|_| class.is_closed() && laws.is_err())
        {
            entry["stationary"] = class
                .states()
                .iter()
                .map(|&state| masses[state].json())
                .collect();
        }
        entry
    });
    document["classes"] = classes.collect();
    set(&mut document, "stationary", laws);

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
    if let Some(bound) = analysis.error_bound {
        document["relative_error_bound"] = bound.into();
    }
    to_text(&document)
}

/// One law over all states for each closed class.
fn stationary_laws<T: Shown>(analysis: &Analysis<T>) -> Result<Value, String> {
    let masses = analysis.stationary.as_ref()?;
    let closed = analysis.file.chain.closed_classes();
    let count = closed.clone().count();
    if count > MOST_LAWS && count * masses.len() > MOST_ENTRIES {
        return Err(format!(
            "each of the {count} laws is with its class, under \"classes\""
        ));
    }
    let zero = T::parse("0").map_err(|error| error.to_string())?.json();
    let law = |class: Class| {
        let mut law = vec![zero.clone(); masses.len()];
        for &state in class.states() {
            law[state] = masses[state].json();
        }
        Value::from(law)
    };
    Ok(closed.map(law).collect())
}
