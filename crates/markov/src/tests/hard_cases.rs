//! Small chains on which the usual methods go silently wrong.

use super::{assert_close, assert_same_rows, assert_within, every_way, walk};
use crate::{Chain, ContinuousTime, DiscreteTime, Error, Matrix, Repair};

const INF: f64 = f64::INFINITY;

#[test]
fn tiny_masses() {
    for up in [0.1, 0.9] {
        for chain in every_way::<DiscreteTime>(walk(400, |_| up).to_rows().unwrap()) {
            let mut law = chain.stationary().unwrap().to_vec();
            if up > 0.5 {
                law.reverse();
            }
            let expected: Vec<f64> = (0..320).map(|k| 8.0 / 9.0 * 9f64.powi(-k)).collect();
            assert_within(&law[..320], &expected, 1e-12);
            assert_within(&[law[40]], &[6.013773956609e-39], 1e-12);
            assert_eq!(law[399], 0.0);
            assert!(chain.is_reversible());
        }
    }
}

#[test]
fn two_wells_whose_barrier_is_beyond_f64() {
    // Each well holds half the mass, though crossing has odds of 7^-500.
    let wells = walk(1000, |k| if k < 500 { 0.125 } else { 0.875 });
    for chain in [wells.clone(), super::tuned(wells, super::SPARSE)] {
        let law = chain.stationary().unwrap();
        assert_close(&[law[0], law[999]], &[3.0 / 7.0; 2]);
        let to_top = chain.hitting([999]).unwrap();
        let up_first = to_top.probability_before([0]).unwrap();
        assert_close(&[up_first[499] + up_first[500]], &[1.0]);
        let error = to_top.mean_time().unwrap_err();
        assert!(
            matches!(error, Error::Overflow { exponent: 422, .. }),
            "{error}"
        );
    }
}

#[test]
fn nearly_decomposable() {
    let e = 1e-17;
    let rows = [
        [0.5, 0.5 - e, e, 0.0],
        [0.5, 0.5, 0.0, 0.0],
        [0.0, 0.0, 0.5, 0.5],
        [2.0 * e, 0.0, 0.5, 0.5 - 2.0 * e],
    ];
    for chain in every_way::<DiscreteTime>(rows) {
        assert_close(
            &chain.stationary().unwrap(),
            &[2.0, 2.0, 1.0, 1.0].map(|x| x / 6.0),
        );
        assert_within(&[chain.spectral_gap().unwrap()], &[1.5 * e], 1e-11);
    }
}

#[test]
fn rare_exits() {
    for e in [1e-13, 1e-17] {
        let rows = [
            [0.0, 1.0 - e, e, 0.0],
            [1.0 - 3.0 * e, 0.0, 0.0, 3.0 * e],
            [0.0, 0.0, 1.0, 0.0],
            [0.0, 0.0, 0.0, 1.0],
        ];
        for chain in every_way::<DiscreteTime>(rows) {
            let found = [
                chain.hitting([2]).unwrap().probability().unwrap()[0],
                chain.absorption_probabilities().unwrap()[0][0],
                chain.absorption().mean_time().unwrap()[0],
            ];
            let first = 1.0 / (4.0 - 3.0 * e);
            assert_close(&found, &[first, first, (2.0 - e) / (4.0 * e - 3.0 * e * e)]);
        }
    }
}

#[test]
fn several_closed_classes() {
    let rows = [
        [0.0, 0.25, 0.25, 0.5, 0.0],
        [0.5, 0.0, 0.0, 0.0, 0.5],
        [0.0, 0.0, 0.0, 1.0, 0.0],
        [0.0, 0.0, 1.0, 0.0, 0.0],
        [0.0, 0.0, 0.0, 0.0, 1.0],
    ];
    for chain in every_way::<DiscreteTime>(rows) {
        let laws: Vec<Vec<f64>> = chain.stationary_laws().unwrap().map(Vec::from).collect();
        assert_eq!(laws, [[0.0, 0.0, 0.5, 0.5, 0.0], [0.0, 0.0, 0.0, 0.0, 1.0]]);
        let classes = chain
            .classes()
            .map(|c| (c.states().to_vec(), c.is_closed(), c.period()));
        let expected = [
            (vec![0, 1], false, Some(2)),
            (vec![2, 3], true, Some(2)),
            (vec![4], true, Some(1)),
        ];
        assert!(classes.eq(expected));
        assert!(matches!(
            chain.stationary(),
            Err(Error::SeveralClosedClasses { count: 2 })
        ));

        let entering = [6.0 / 7.0, 3.0 / 7.0, 1.0, 1.0, 0.0];
        assert_close(
            &chain.hitting([2, 3]).unwrap().probability().unwrap(),
            &entering,
        );
        assert_close(&chain.absorption_probabilities().unwrap()[0], &entering);
        let last = chain.hitting([4]).unwrap();
        assert_close(&last.mean_time().unwrap(), &[INF, INF, INF, INF, 0.0]);
        assert_close(
            &last.visits(0).unwrap(),
            &[8.0 / 7.0, 2.0 / 7.0, INF, INF, 0.0],
        );
        assert_eq!(chain.mean_return_time(0).unwrap(), INF);
    }
}

#[test]
fn periodic() {
    for chain in every_way::<DiscreteTime>([[0.0, 1.0, 0.0], [0.25, 0.0, 0.75], [0.0, 1.0, 0.0]]) {
        assert_close(&chain.stationary().unwrap(), &[0.125, 0.5, 0.375]);
        assert_eq!(chain.classes().next().unwrap().period(), Some(2));
        assert_eq!(chain.spectral_gap().unwrap(), 0.0);
        assert_eq!(chain.mixing_time(0.25).unwrap(), INF);
    }
}

#[test]
fn slow_cycle() {
    let e = 1e-9;
    let stay = 1.0 - 3.0 * e;
    for chain in
        every_way::<DiscreteTime>([[stay, 2.0 * e, e], [e, stay, 2.0 * e], [2.0 * e, e, stay]])
    {
        let cycle = chain.violating_cycle().unwrap();
        assert_eq!(cycle.states, [0, 1, 2]);
        assert_close(&[cycle.forward / cycle.backward], &[8.0]);
        assert!(chain.detailed_balance(&[1.0; 3], 1e-9).unwrap().is_some());
    }
}

/// The matrix from rows, and from edges.
fn both_forms(rows: [[f64; 3]; 3]) -> [Matrix; 2] {
    let edges = (0..9).map(|k| (k / 3, k % 3, rows[k / 3][k % 3]));
    [
        Matrix::from_rows(rows).unwrap(),
        Matrix::from_edges(3, edges).unwrap(),
    ]
}

#[test]
fn rounding() {
    let good = [0.33, 0.56, 0.11];
    for matrix in both_forms([good; 3]) {
        assert_close(&Chain::new(matrix).unwrap().stationary().unwrap(), &good);
    }
    for matrix in both_forms([good, [0.3333; 3], good]) {
        let error = Chain::new(matrix.clone()).unwrap_err();
        assert_eq!(error.to_string(), "row 1 sums to 0.9999, not 1");
        assert!(Chain::from_rounded(matrix.clone(), Repair::Rescale, |_| 5e-5).is_err());
        for (repair, row, change) in [
            (Repair::Rescale, [1.0 / 3.0; 3], 1e-4 / 3.0),
            (Repair::Diagonal, [0.3333, 0.3334, 0.3333], 1e-4),
        ] {
            let (chain, report) = Chain::from_rounded(matrix.clone(), repair, |_| 1e-4).unwrap();
            assert_same_rows(&chain, &[good, row, good].concat());
            assert_eq!((report.len(), report[0].row), (1, 1));
            assert_within(
                &[report[0].sum, report[0].largest_change],
                &[0.9999, change],
                1e-9,
            );
        }
    }
}

#[test]
fn transposed() {
    let rows = [[0.5, 0.5, 0.0], [0.0, 0.5, 0.5], [0.25, 0.0, 0.75]];
    for chain in every_way::<DiscreteTime>(rows) {
        assert_close(&chain.stationary().unwrap(), &[0.25, 0.25, 0.5]);
    }
    for matrix in both_forms([0, 1, 2].map(|column| rows.map(|row| row[column]))) {
        assert_eq!(
            Chain::new(matrix).unwrap_err().to_string(),
            "row 0 sums to 0.75, not 1; every column sums to 1, so the matrix may be transposed"
        );
    }
}

#[test]
fn absorbing_generator() {
    for rates in every_way::<ContinuousTime>([[-3.0, 1.0, 2.0], [0.0; 3], [4.0, 0.0, -4.0]]) {
        let jumps = [
            [0.0, 1.0 / 3.0, 2.0 / 3.0],
            [0.0, 1.0, 0.0],
            [1.0, 0.0, 0.0],
        ];
        assert_eq!(rates.jump_chain().to_rows().unwrap(), jumps);
        assert_close(&rates.stationary().unwrap(), &[0.0, 1.0, 0.0]);
        assert_close(&rates.absorption().mean_time().unwrap(), &[1.5, 0.0, 1.75]);
    }
}
