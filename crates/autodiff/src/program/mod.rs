//! Turning a graph into instructions, and running them.

mod code;
mod lower;
mod schedule;

use std::sync::Arc;

pub use code::Scratch;
pub(crate) use code::{Code, Routine};
use foldhash::{HashMap, HashSet};
use lower::{Frame, Sink, Target};
use mc_core::Lanes;

use crate::graph::{self, Graph, Id, Node, Scope};
use crate::{Error, Expr, Result, reverse};

/// A traced formula, ready to run at 32 points at a time.
#[derive(Clone, Debug)]
pub struct Program(Arc<Code>);

impl Program {
    /// The program that computes `outputs` from `inputs`.
    ///
    /// # Errors
    /// The first error of the trace, or [`Error::Inputs`].
    ///
    /// # Panics
    /// Outside a [`trace`](crate::trace).
    pub fn new(inputs: &[Expr], outputs: &[Expr]) -> Result<Self> {
        graph::with(|graph| {
            let values = Vec::from_iter(
                outputs
                    .iter()
                    .map(|&value| graph.id_in(Scope::Whole, value)),
            );
            let mut frame = whole_frame(graph, inputs)?;
            let code = frame.compile(graph, &Sink::values(&values), values.len(), values.len())?;
            Ok(Self(Arc::new(code)))
        })
    }

    /// The program that takes `inputs` and then `settings`, and computes `value` and then its
    /// derivative by each of the `inputs`.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    ///
    /// # Panics
    /// Outside a [`trace`](crate::trace).
    pub fn with_gradient(inputs: &[Expr], settings: &[Expr], value: Expr) -> Result<Self> {
        let value = graph::with(|graph| graph.id_in(Scope::Whole, value));
        let parts = reverse::gradient(value, Scope::Whole);
        graph::with(|graph| {
            let mut frame = whole_frame(graph, &[inputs, settings].concat())?;
            let mut sinks = Sink::values(&[value]);
            for (input, part) in parts {
                let slot = *frame.slots.get(&input).ok_or(Error::Inputs)?;
                if (slot as usize) < inputs.len() {
                    sinks.push(Sink(Target::Output(1 + slot), part));
                }
            }
            let code = frame.compile(graph, &sinks, 1, 1 + inputs.len())?;
            Ok(Self(Arc::new(code)))
        })
    }

    /// How many numbers it takes.
    pub fn inputs(&self) -> usize {
        self.0.inputs
    }

    /// How many numbers it gives.
    pub fn outputs(&self) -> usize {
        self.0.outputs
    }

    /// About how many vector operations one run takes, loops and solvers included.
    pub fn work(&self) -> usize {
        self.0.work
    }

    /// Evaluates it. A large loop over rows is spread over rayon's current thread pool.
    ///
    /// # Panics
    /// Unless there are as many `inputs` and `outputs` as it takes and gives.
    pub fn run(&self, inputs: &[Lanes], outputs: &mut [Lanes], scratch: &mut Scratch) {
        assert_eq!(
            (inputs.len(), outputs.len()),
            (self.inputs(), self.outputs())
        );
        self.0.run(inputs, &[0.0], 1, outputs, scratch);
    }
}

fn whole_frame(graph: &mut Graph, inputs: &[Expr]) -> Result<Frame> {
    let ids = Vec::from_iter(inputs.iter().map(|&input| graph.id_in(Scope::Whole, input)));
    graph.check()?;
    let slots = HashMap::from_iter(ids.iter().copied().zip(0..));
    if slots.len() < ids.len() || ids.iter().any(|&id| graph.node(id) != Node::Input) {
        return Err(Error::Inputs);
    }
    Ok(Frame::new(
        Scope::Whole,
        ids.len(),
        slots,
        HashMap::default(),
    ))
}

/// The body of a loop or of a differential equation.
///
/// It takes its own inputs and then its `arguments`. It gives its values, and then for each value its
/// derivatives by all that it takes.
pub(crate) struct Body {
    /// The nodes of the whole formula that it uses.
    pub(crate) arguments: Vec<Id>,
    /// The graph's columns that make up a row.
    pub(crate) columns: Vec<u32>,
    /// Without the derivatives, and with them.
    pub(crate) codes: [Code; 2],
}

impl Body {
    pub(crate) fn new(scope: Scope, inputs: &[Id], values: &[Id]) -> Result<Self> {
        let gradients = Vec::from_iter(values.iter().map(|&value| reverse::gradient(value, scope)));
        graph::with(|graph| {
            graph.check()?;
            let parts = gradients.iter().flatten().map(|&(_, part)| part);
            let mut pending = Vec::from_iter(values.iter().copied().chain(parts));
            let (mut seen, mut taken) = (HashSet::default(), inputs.to_vec());
            let (mut slots, mut tables) = (
                HashMap::from_iter(inputs.iter().copied().zip(0..)),
                HashMap::default(),
            );
            while let Some(id) = pending.pop() {
                match graph.node(id) {
                    _ if graph.is_data(id) || !seen.insert(id) => {}
                    _ if graph.scope(id) == Scope::Whole => {
                        slots.insert(id, taken.len() as u32);
                        taken.push(id);
                    }
                    Node::Pick { table, .. } => {
                        tables.insert(table, taken.len() as u32);
                        taken.extend(graph.operands(id));
                    }
                    _ => pending.extend(graph.operands(id)),
                }
            }
            let (count, width) = (values.len(), taken.len());
            let mut frame = Frame::new(scope, width, slots, tables);
            let mut sinks = Sink::values(values);
            let plain = frame.compile(graph, &sinks, count, count)?;
            for (index, parts) in gradients.iter().enumerate() {
                let first = (count + index * width) as u32;
                sinks.extend(
                    parts
                        .iter()
                        .map(|&(by, part)| Sink(frame.target(graph, by, first), part)),
                );
            }
            let full = frame.compile(graph, &sinks, count, count * (1 + width))?;
            Ok(Self {
                arguments: taken.split_off(inputs.len()),
                columns: frame.columns,
                codes: [plain, full],
            })
        })
    }
}
