//! State reduction on a dense matrix, blocked recursively onto the matrix product.
//!
//! Removing state `k` sends the weight of each edge `i → k` on to where `k` leads:
//! `w[i][j] += w[i][k] × w[k][j] / pivot[k]`. The pivot is the sum of `k`'s remaining edges, never
//! `1 − p[k][k]` (Grassmann, Taksar and Heyman), so nothing is ever subtracted.

use mc_core::engine::Threads;
use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use crate::number::{Number, add_multiple, divide, dot, rows, rows_mut, sum};

/// Below this many multiplications, sharing the work costs more than it saves.
const PARALLEL_WORK: usize = 1 << 20;
/// Reading an entry from memory takes as long as this many multiplications in a product.
pub(crate) const ENTRY_WORK: usize = 8;
/// A product is cut into pieces of at most this many columns. Cutting rows repeats the copying of
/// the right factor, so pieces are left twice as tall.
const TILE: usize = 256;
/// Independent rows or columns are taken this many at a time, to stay in the cache.
const STRIP: usize = 256;

/// Removes the first `count` states from `weights`. `exits` holds the weight with which each state
/// leaves the matrix altogether. The diagonal is ignored.
///
/// Afterwards each removed state has its pivot on the diagonal, its onward probabilities to the
/// right and in `exits`, and the weights into it below. The rest is the reduced chain. A state that
/// leads nowhere has pivot 0, and counts as an exit.
pub(crate) fn reduce<N: Number>(
    weights: ArrayViewMut2<N>,
    exits: &mut [N],
    count: usize,
    block: usize,
) {
    let len = weights.nrows();
    if len <= block || count * 4 <= block {
        return reduce_singly(weights, exits, count);
    }
    let head = if count == len { half(len) } else { count };
    let (top, bottom) = weights.split_at(Axis(0), head);
    let (mut corner, mut onward) = top.split_at(Axis(1), head);
    let (mut inward, mut rest) = bottom.split_at(Axis(1), head);
    let (head_exits, rest_exits) = exits.split_at_mut(head);

    // The corner's pivots need only the total weight that leaves the corner.
    let mut leaving = head_exits.to_vec();
    add_row_sums(&mut leaving, onward.view());
    reduce(corner.view_mut(), &mut leaving, head, block);

    let corner = corner.view();
    threads_for(head * head * (len - head)).join(
        || spread_onward(corner, onward.view_mut(), block),
        || spread_inward(corner, inward.view_mut(), block),
    );
    spread_column(corner, inward.view(), head_exits, rest_exits, N::one());
    add_product(rest.view_mut(), inward.view(), onward.view());
    if head < count {
        reduce(rest, rest_exits, count - head, block);
    }
}

fn add_row_sums<N: Number>(totals: &mut [N], matrix: ArrayView2<N>) {
    let add = |totals: &mut [N], matrix| {
        totals
            .iter_mut()
            .zip(rows(matrix))
            .for_each(|(total, row)| total.add(&sum(row)))
    };
    let (upper, lower) = totals.split_at_mut(matrix.nrows() / 2);
    let (top, bottom) = matrix.split_at(Axis(0), upper.len());
    threads_for(ENTRY_WORK * matrix.len()).join(|| add(upper, top), || add(lower, bottom));
}

fn reduce_singly<N: Number>(mut weights: ArrayViewMut2<N>, exits: &mut [N], count: usize) {
    let mut rows: Vec<&mut [N]> = rows_mut(&mut weights).collect();
    N::vectorize(
        #[inline(always)]
        || {
            for k in 0..count {
                let (row, later_rows) = rows[k..].split_first_mut().expect("k is a state");
                let (exit, later_exits) = exits[k..].split_first_mut().expect("k is a state");
                let (pivot, onward) = row[k..].split_first_mut().expect("k is a state");
                *pivot = sum(onward).plus(exit);
                if pivot.is_zero() {
                    *exit = N::one();
                } else {
                    divide(onward, pivot);
                    *exit = exit.over(pivot);
                }
                for (row, later_exit) in later_rows.iter_mut().zip(later_exits) {
                    let (inward, row) = row[k..].split_first_mut().expect("k is a state");
                    add_multiple(row, inward, onward);
                    later_exit.add_product(inward, exit);
                }
            }
        },
    );
}

/// Carries a column of amounts through a reduced corner: `head` becomes the amount gathered for
/// each removed state before it moves on, and `rest` gains what is gathered on a detour through
/// them. A state that leads nowhere gathers `stuck`.
pub(crate) fn spread_column<N: Number, V: Number + From<N>>(
    corner: ArrayView2<N>,
    inward: ArrayView2<N>,
    head: &mut [V],
    rest: &mut [V],
    stuck: V,
) {
    N::vectorize(
        #[inline(always)]
        || {
            for (k, row) in rows(corner).enumerate() {
                head[k] = match &row[k] {
                    pivot if pivot.is_zero() => stuck.clone(),
                    pivot => {
                        (dot(&row[..k], &head[..k]).plus(&head[k])).over(&pivot.clone().into())
                    }
                };
            }
            for (row, amount) in rows(inward).zip(rest) {
                amount.add(&dot(row, head));
            }
        },
    );
}

/// Turns the weights that leave a reduced corner into onward probabilities.
fn spread_onward<N: Number>(corner: ArrayView2<N>, mut onward: ArrayViewMut2<N>, block: usize) {
    let (len, width) = onward.dim();
    if width > STRIP.max(len / 2) {
        let (left, right) = onward.split_at(Axis(1), half(width));
        threads_for(len * len * width / 2).join(
            || spread_onward(corner, left, block),
            || spread_onward(corner, right, block),
        );
    } else if len > block {
        let head = half(len);
        let [first, _, below, second] = quarters(corner, head);
        let (mut top, mut bottom) = onward.split_at(Axis(0), head);
        spread_onward(first, top.view_mut(), block);
        add_product(bottom.view_mut(), below, top.view());
        spread_onward(second, bottom, block);
    } else {
        substitute(corner, &mut rows_mut(&mut onward).collect::<Vec<_>>(), true);
    }
}

/// Adds to the weights into a reduced corner those that arrive through its earlier states.
fn spread_inward<N: Number>(corner: ArrayView2<N>, mut inward: ArrayViewMut2<N>, block: usize) {
    let (height, len) = inward.dim();
    if height > STRIP.max(len / 2) {
        let (top, bottom) = inward.split_at(Axis(0), half(height));
        threads_for(len * len * height / 2).join(
            || spread_inward(corner, top, block),
            || spread_inward(corner, bottom, block),
        );
    } else if len > block {
        let head = half(len);
        let [first, beside, _, second] = quarters(corner, head);
        let (mut left, mut right) = inward.split_at(Axis(1), head);
        spread_inward(first, left.view_mut(), block);
        add_product(right.view_mut(), left.view(), beside);
        spread_inward(second, right, block);
    } else {
        // The rows are short, so work on the columns, which fill vectors.
        let mut columns = vec![N::zero(); len * height];
        let mut exchange = |columns: &mut [N]| {
            for (i, row) in rows_mut(&mut inward).enumerate() {
                for (k, weight) in row.iter_mut().enumerate() {
                    std::mem::swap(weight, &mut columns[k * height + i]);
                }
            }
        };
        exchange(&mut columns);
        substitute(
            corner.t(),
            &mut columns.chunks_mut(height).collect::<Vec<_>>(),
            false,
        );
        exchange(&mut columns);
    }
}

/// Adds to each line the earlier ones, weighted by the lower triangle of `factors`, and with
/// `by_pivot` divides it by the diagonal.
fn substitute<N: Number>(factors: ArrayView2<N>, lines: &mut [&mut [N]], by_pivot: bool) {
    N::vectorize(
        #[inline(always)]
        || {
            for k in 0..lines.len() {
                let (line, earlier) = lines[..=k].split_last_mut().expect("k is a line");
                for (j, earlier) in earlier.iter().enumerate() {
                    add_multiple(line, &factors[[k, j]], earlier);
                }
                if by_pivot && !factors[[k, k]].is_zero() {
                    divide(line, &factors[[k, k]]);
                }
            }
        },
    );
}

/// Turns what each state of a reduced corner gathers before it moves on into what it gathers
/// before it leaves the corner, for many columns at once.
pub(crate) fn gather_back<N: Number>(corner: ArrayView2<N>, amounts: ArrayViewMut2<N>) {
    let len = corner.nrows();
    if len > 1 {
        let head = half(len);
        let [first, beside, _, second] = quarters(corner, head);
        let (mut top, mut bottom) = amounts.split_at(Axis(0), head);
        gather_back(second, bottom.view_mut());
        add_product(top.view_mut(), beside, bottom.view());
        gather_back(first, top);
    }
}

/// `total += left × right`, on all cores. The cuts do not change the order of any sum.
pub(crate) fn add_product<N: Number>(
    total: ArrayViewMut2<N>,
    left: ArrayView2<N>,
    right: ArrayView2<N>,
) {
    let (height, width) = total.dim();
    let work = height * width * left.ncols();
    if work < PARALLEL_WORK || width <= TILE && height <= 2 * TILE {
        N::add_matrix_product(total, left, right);
    } else if width <= TILE {
        let (top, bottom) = total.split_at(Axis(0), half(height));
        let (left_top, left_bottom) = left.split_at(Axis(0), half(height));
        Threads::Pool.join(
            || add_product(top, left_top, right),
            || add_product(bottom, left_bottom, right),
        );
    } else {
        let (first, second) = total.split_at(Axis(1), half(width));
        let (right_first, right_second) = right.split_at(Axis(1), half(width));
        Threads::Pool.join(
            || add_product(first, left, right_first),
            || add_product(second, left, right_second),
        );
    }
}

/// The threads for so many multiplications.
pub(crate) fn threads_for(work: usize) -> Threads {
    Threads::pool_if(work >= PARALLEL_WORK)
}

/// About half of `len`, in whole vectors where there is room.
fn half(len: usize) -> usize {
    match len {
        ..=16 => len / 2,
        17..=32 => 16,
        _ => (len / 2 + 16) / 32 * 32,
    }
}

/// The matrix cut after `head` rows and columns, in reading order.
pub(crate) fn quarters<N>(matrix: ArrayView2<'_, N>, head: usize) -> [ArrayView2<'_, N>; 4] {
    let (top, bottom) = matrix.split_at(Axis(0), head);
    let (top, bottom) = (top.split_at(Axis(1), head), bottom.split_at(Axis(1), head));
    [top.0, top.1, bottom.0, bottom.1]
}
