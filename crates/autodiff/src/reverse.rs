//! Reverse differentiation, which adds the derivative's nodes to the same graph.

use std::collections::BTreeMap;

use mc_core::Number;

use crate::Expr;
use crate::graph::{self, Id, Node, Scope};

/// The parts of the derivative of `value` by each node that comes from outside its `scope`: an input,
/// a pick, or a node of the whole formula.
///
/// The parts are left apart, and in the order of the trace, so that a program can add each to its
/// output as soon as its row of data is done.
pub(crate) fn gradient(value: Id, scope: Scope) -> Vec<(Id, Id)> {
    let mut waiting: BTreeMap<Id, Vec<Expr>> = BTreeMap::from([(value, vec![1.0.into()])]);
    let mut parts = Vec::new();
    // Every user of a node comes after it.
    while let Some((id, adjoints)) = waiting.pop_last() {
        let (node, result, is_own, operands) = graph::with(|graph| {
            let is_own = graph.scope(id) == scope;
            let varying = graph
                .operands(id)
                .iter()
                .map(|&id| (!graph.is_data(id)).then_some(id));
            let is_inner = is_own && !matches!(graph.node(id), Node::Pick { .. });
            let operands: Vec<_> = varying.take_while(|_| is_inner).collect();
            (graph.node(id), graph.expr(id), is_own, operands)
        });
        let adjoints = adjoints.into_iter().rev();
        if matches!(node, Node::Constant(_) | Node::Column(_)) {
            continue;
        }
        if !is_own || matches!(node, Node::Input | Node::Pick { .. }) {
            graph::with(|graph| parts.extend(adjoints.map(|part| (id, graph.id(part)))));
            continue;
        }
        let adjoint: Expr = adjoints.sum();
        for (position, operand) in operands.iter().enumerate() {
            let Some(operand) = *operand else { continue };
            let part = match node {
                Node::Operation(operation, ids) => {
                    let operands = graph::with(|graph| ids.map(|id| graph.expr(id)));
                    operation.pull_back(position, operands, result, adjoint)
                }
                Node::Result { call, index } => adjoint.chain(graph::with(|graph| {
                    let values = graph.calls[call as usize].values;
                    graph.result(
                        call,
                        (values + index as usize * operands.len() + position) as u32,
                    )
                })),
                _ => continue,
            };
            if part.as_constant() != Some(0.0) {
                waiting.entry(operand).or_default().push(part);
            }
        }
    }
    parts
}
