//! Putting steps in an order that keeps few values alive, and giving those their slots.
//!
//! A value's steps come as late as they can, depth first. A derivative's come as soon as their operands
//! exist. So a row of data runs forwards and backwards at once, and its slots serve the next row.

use super::code::{Code, Form, Instruction, Invocation, NO_COLUMN, Slot};
use super::lower::{Action, Step, Target};
use crate::graph::Graph;
use crate::operation::Operation;

/// What a call of a function such as `exp` costs, in terms of a sum.
const FUNCTION_WORK: usize = 10;

/// The code for `steps`, whose sinks are those of the values and those of the derivatives.
pub(super) fn code(
    graph: &Graph,
    steps: &[Step],
    inputs: usize,
    sinks: (&[u32], &[u32]),
    outputs: usize,
) -> Code {
    let mut plan = Plan::new(steps, inputs, sinks.0);
    for &sink in sinks.0.iter().chain(sinks.1) {
        plan.demand(sink as usize - inputs);
    }
    plan.assemble(
        graph,
        Code {
            inputs,
            outputs,
            slots: inputs,
            ..Code::default()
        },
    )
}

struct Plan<'a> {
    steps: &'a [Step],
    inputs: usize,
    /// The steps that read each step, once for each reading.
    readers: Vec<Vec<u32>>,
    /// For a step of a derivative, how many of its readings still wait.
    waiting: Vec<Option<u32>>,
    is_placed: Vec<bool>,
    order: Vec<usize>,
}

impl<'a> Plan<'a> {
    fn new(steps: &'a [Step], inputs: usize, values: &[u32]) -> Self {
        let mut plan = Self {
            steps,
            inputs,
            readers: vec![Vec::new(); steps.len()],
            waiting: vec![Some(0); steps.len()],
            is_placed: vec![false; steps.len()],
            order: Vec::with_capacity(steps.len()),
        };
        for step in 0..steps.len() {
            for operand in plan.operands(step) {
                plan.readers[operand].push(step as u32);
            }
        }
        let mut pending = Vec::from_iter(values.iter().map(|&value| value as usize - inputs));
        while let Some(step) = pending.pop() {
            if plan.waiting[step].take().is_some() {
                pending.extend(plan.operands(step));
            }
        }
        for step in 0..steps.len() {
            let count = plan
                .operands(step)
                .filter(|&operand| plan.is_awaited(operand))
                .count();
            plan.waiting[step] = plan.waiting[step].map(|_| count as u32);
        }
        plan
    }

    /// The steps that a step reads.
    fn operands(&self, step: usize) -> impl DoubleEndedIterator<Item = usize> + use<'a> {
        let (operands, inputs) = (self.steps[step].operands.iter(), self.inputs);
        operands.filter_map(move |&value| (value as usize).checked_sub(inputs))
    }

    /// A derivative's step that reads no other step would be ready at the start, and so kept for
    /// long. It is made when it is read instead.
    fn is_awaited(&self, step: usize) -> bool {
        self.waiting[step].is_none() || self.operands(step).next().is_some()
    }

    /// Places a step after all that it needs, and each step of a derivative that they make ready.
    fn demand(&mut self, step: usize) {
        let mut pending = vec![(step, false)];
        while let Some((step, has_operands)) = pending.pop() {
            if self.is_placed[step] {
                continue;
            }
            if !has_operands {
                pending.push((step, true));
                pending.extend(self.operands(step).rev().map(|operand| (operand, false)));
                continue;
            }
            self.is_placed[step] = true;
            self.order.push(step);
            if !self.is_awaited(step) {
                continue;
            }
            for &reader in self.readers[step].iter().rev() {
                if let Some(count) = &mut self.waiting[reader as usize] {
                    *count -= 1;
                    pending.extend((*count == 0).then_some((reader as usize, false)));
                }
            }
        }
    }

    fn assemble(self, graph: &Graph, mut code: Code) -> Code {
        let mut unread = Vec::from_iter(self.readers.iter().map(Vec::len));
        let mut slots = Vec::from_iter(0..(self.inputs + self.steps.len()) as Slot);
        let mut free: Vec<Slot> = Vec::new();
        for &step in &self.order {
            let Step { action, operands } = &self.steps[step];
            if let Action::Result(_) = action {
                continue;
            }
            let read = Vec::from_iter(operands.iter().map(|&value| slots[value as usize]));
            // An instruction reads all that it needs before it stores.
            for operand in self.operands(step) {
                unread[operand] -= 1;
                free.extend((unread[operand] == 0).then_some(slots[self.inputs + operand]));
            }
            let mut store = |step: usize| {
                slots[self.inputs + step] = free.pop().unwrap_or_else(|| {
                    code.slots += 1;
                    code.slots as Slot - 1
                });
                slots[self.inputs + step]
            };
            let (instruction, work) = match action {
                Action::Sum(terms, target) => {
                    let range = code.terms.len() as u32..(code.terms.len() + terms.len()) as u32;
                    let mut read = read.into_iter();
                    code.terms.extend(terms.iter().copied().map(|mut term| {
                        let count = usize::from(term.form != Form::Data)
                            + usize::from(matches!(term.form, Form::Product | Form::Chain));
                        (term.slots[..count].iter_mut().zip(&mut read))
                            .for_each(|(slot, own)| *slot = own);
                        term
                    }));
                    let instruction = match *target {
                        None => Instruction::Sum {
                            to: store(step),
                            terms: range,
                        },
                        Some(Target::Output(to)) => Instruction::Output {
                            to,
                            offset: NO_COLUMN,
                            terms: range,
                        },
                        Some(Target::Picked(to, offset)) => Instruction::Output {
                            to,
                            offset,
                            terms: range,
                        },
                    };
                    (instruction, 1 + terms.len())
                }
                &Action::Operation(operation) => {
                    let slots = [0, 1, 2].map(|position| read[position % read.len()]);
                    let work = match operation {
                        Operation::Apply(_) => FUNCTION_WORK,
                        Operation::Integral(..) => 100 * FUNCTION_WORK,
                        _ => 2,
                    };
                    (
                        Instruction::Operation {
                            to: store(step),
                            operation,
                            slots,
                        },
                        work,
                    )
                }
                &Action::Pick(first, offset) => (
                    Instruction::Pick {
                        to: store(step),
                        first,
                        offset,
                    },
                    1,
                ),
                &Action::Call(call) => {
                    let result = |&reader: &u32| match self.steps[reader as usize].action {
                        Action::Result(index) => Some((index, store(reader as usize))),
                        _ => None,
                    };
                    let results = Vec::from_iter(self.readers[step].iter().filter_map(result));
                    let call = &graph.calls[call as usize];
                    let has_derivatives = results
                        .iter()
                        .any(|&(index, _)| index as usize >= call.values);
                    let routine = call.routines[usize::from(has_derivatives)].clone();
                    let work = routine.work() + read.len() + results.len();
                    code.calls.push(Invocation {
                        routine,
                        arguments: read,
                        results,
                    });
                    (Instruction::Call(code.calls.len() as u32 - 1), work)
                }
                Action::Result(_) => continue,
            };
            code.instructions.push(instruction);
            code.work += work;
        }
        code
    }
}
