use stochproc::law::*;
use stochproc::{Amount, Error, Mg1, Mmc, Network};

use crate::{Outcome, assert_close, assert_refused, exp};

#[test]
fn mm1_keeps_those_waiting_apart_from_those_present() -> Outcome {
    let solution = Mmc::new(0.8, 1.0)?.solve()?;
    let measures = solution.measures();
    assert_close(measures.mean_in_system, 4.0, 1e-14);
    assert_close(measures.mean_waiting, 3.2, 1e-14);
    assert_close(measures.mean_wait, 4.0, 1e-14);
    assert_close(measures.mean_sojourn, 5.0, 1e-14);
    for (present, share) in (0..).zip(solution.occupancy(30)?) {
        assert_close(share, 0.2 * 0.8f64.powi(present), 1e-14);
    }
    assert_close(solution.wait_quantile(0.99)?, 5.0 * 80f64.ln(), 1e-13);
    assert_eq!(solution.wait_quantile(0.1)?, 0.0);
    Ok(())
}

#[test]
fn a_finite_room_near_full_load() -> Outcome {
    for (load, blocking, present) in [
        (1.0, 1.0 / 11.0, 5.0),
        (1.0 - 1e-9, 0.09090909045454545, 4.99999999),
    ] {
        let measures = Mmc::new(load, 1.0)?.with_capacity(10)?.solve()?.measures();
        assert_close(measures.block_probability, blocking, 1e-14);
        assert_close(measures.mean_in_system, present, 1e-14);
    }
    let gap = 2f64.powi(-40);
    assert_close(
        Mmc::new(1.0 - gap, 1.0)?.solve()?.measures().mean_sojourn,
        1.0 / gap,
        1e-14,
    );
    Ok(())
}

#[test]
fn erlang_b_and_c_for_many_servers() -> Outcome {
    let assert_erlang = |servers: usize, load: f64, [b, c]: [f64; 2], tolerance| {
        let queue = Mmc::new(load, 1.0)?.with_servers(servers)?;
        let loss = queue.with_capacity(servers)?.solve()?.measures();
        assert_close(loss.block_probability, b, tolerance);
        assert_close(queue.solve()?.measures().wait_probability, c, tolerance);
        Outcome::Ok(())
    };
    for (servers, load, b, c) in [
        (200, 180.0, 0.0103249952049823, 0.09447121817759081),
        (1000, 950.0, 0.00364929368894241, 0.06825341537714143),
    ] {
        assert_erlang(servers, load, [b, c], 1e-13)?;
    }
    for load in [7500.0, 9999.999] {
        let b = (1..=10_000).fold(1.0, |b, servers| load * b / (f64::from(servers) + load * b));
        assert_erlang(10_000, load, [b, 1e4 * b / (1e4 - load + load * b)], 1e-12)?;
    }
    Ok(())
}

#[test]
fn overload_is_an_error() -> Outcome {
    for servers in [9, 10] {
        let refusal = Mmc::new(10.0, 1.0)?.with_servers(servers)?.solve();
        assert!(matches!(refusal, Err(Error::Overloaded { load: 10.0, .. })));
    }
    assert!(Mmc::new(0.3, 0.1)?.with_servers(3)?.solve().is_err());
    assert!(matches!(
        Mg1::new(1.0, exp(1.0)),
        Err(Error::Overloaded { .. })
    ));
    Ok(())
}

#[test]
fn staffing() -> Outcome {
    let calls = Mmc::new(100.0 / 1800.0, 1.0 / 180.0)?;
    assert_eq!(calls.servers_for(0.8, 20.0)?, 14);
    for (servers, level, tolerance) in [(14, 0.88835, 1e-5), (13, 0.7956, 1e-4)] {
        let solution = calls.with_servers(servers)?.solve()?;
        assert_close(solution.service_level(20.0)?, level, tolerance);
    }
    let large = Mmc::new(9900.0, 1.0)?;
    for queue in [
        large,
        large.with_patience(0.5)?,
        large.with_patience(1e9)?,
        large.with_capacity(11_000)?,
    ] {
        let servers = queue.servers_for(0.9, 0.01)?;
        let level = |servers| queue.with_servers(servers)?.solve()?.service_level(0.01);
        assert!(level(servers - 1)? < 0.9 && level(servers)? >= 0.9);
    }
    let refusal = calls.with_capacity(5)?.servers_for(0.8, 20.0);
    assert!(matches!(refusal, Err(Error::ServiceLevelOutOfReach { .. })));
    Ok(())
}

#[test]
fn patience_equal_to_service_gives_a_poisson_number_present() -> Outcome {
    let queue = Mmc::new(10_100.0, 1.0)?
        .with_servers(10_000)?
        .with_patience(1.0)?;
    assert_close(queue.solve()?.measures().mean_in_system, 10_100.0, 1e-13);
    Ok(())
}

#[test]
fn waiting_tails_integrate_to_the_mean_wait() -> Outcome {
    let busy = Mmc::new(1200.0, 1.0)?.with_servers(1000)?;
    let small = Mmc::new(4.0, 1.0)?.with_servers(3)?.with_capacity(9)?;
    for queue in [
        busy.with_patience(8.0)?,
        busy.with_capacity(2500)?,
        small,
        small.with_patience(2.0)?,
    ] {
        let solution = queue.solve()?;
        let (measures, end) = (solution.measures(), solution.wait_quantile(1.0 - 1e-12)?);
        let tail = |step| {
            solution
                .wait_tail((f64::from(step) + 0.5) * end / 2000.0)
                .unwrap()
        };
        assert_close(
            (0..2000).map(tail).sum::<f64>() * end / 2000.0,
            measures.mean_wait,
            1e-5,
        );
        assert_close(
            solution.wait_tail(solution.wait_quantile(0.9)?)?,
            0.1,
            1e-10,
        );
        let served = (1.0 - measures.block_probability) * (1.0 - measures.abandon_probability);
        assert_close(solution.service_level(1e9)?, served, 1e-12);
    }
    Ok(())
}

#[test]
fn mg1_with_exponential_service_is_mm1() -> Outcome {
    let solution = Mmc::new(0.8, 1.0)?.solve()?;
    let queue = Mg1::new(0.8, Amount::new(exp(1.0))?.with_limit(1e4)?)?;
    for ((_, found), (_, exact)) in queue
        .measures()
        .named()
        .into_iter()
        .zip(solution.measures().named())
    {
        assert_close(*found, *exact, 1e-13);
    }
    for (found, exact) in queue
        .occupancy(300)?
        .into_iter()
        .zip(solution.occupancy(300)?)
    {
        assert_close(found, exact, 1e-11);
    }
    assert!(queue.wait_tail(7.0)?.covers(solution.wait_tail(7.0)?));
    assert!(
        queue
            .wait_quantile(0.95)?
            .covers(solution.wait_quantile(0.95)?)
    );
    Ok(())
}

#[test]
fn md1_and_an_infinite_variance() -> Outcome {
    let queue = Mg1::new(0.5, Dirac::new(1.0)?)?;
    assert_close(queue.occupancy(1)?[1], 0.5 * 0.5f64.exp_m1(), 1e-14);
    assert!(queue.wait_tail(0.6)?.covers(1.0 - 0.5 * 0.3f64.exp()));
    assert_eq!(
        Mg1::new(0.5, Lomax::new(2.0, 1.0)?)?.measures().mean_wait,
        f64::INFINITY
    );
    Ok(())
}

#[test]
fn a_faulty_network_names_its_station() -> Outcome {
    let pair = Network::new()
        .with_station("front", 1, exp(4.0))?
        .with_station("back", 1, exp(10.0))?
        .with_arrivals("front", exp(1.0))?;
    assert_eq!(pair.solve(), Err(Error::NoWayIn("back".into())));
    let pair = pair.with_route("front", "back", 1.0)?;
    let looping = |chance| pair.clone().with_route("back", "back", chance);
    assert_close(
        looping(0.8)?.solve()?.mean_sojourn(),
        1.0 / 3.0 + 1.0,
        1e-14,
    );
    let overloaded = looping(0.9)?.simulate(&stochproc::Run::samples(100));
    assert_refused(overloaded, "station \"back\" has no steady state");
    assert_eq!(looping(1.0)?.solve(), Err(Error::NoWayOut("front".into())));
    let excess = looping(0.7)?.with_route("back", "front", 0.4).unwrap_err();
    assert!(excess.to_string().contains("from \"back\" is 1.1"));
    let regular = pair.clone().with_arrivals("back", Dirac::new(1.0)?)?;
    assert_eq!(regular.solve(), Err(Error::NotExponential("back".into())));
    assert!(pair.clone().with_station("back", 1, exp(1.0)).is_err());
    assert!(pair.with_route("front", "side", 0.0).is_err());
    Ok(())
}

#[test]
fn chances_that_underflow_do_not_stop_the_quadrature() -> Outcome {
    let nearly_constant = stochproc::law::Gamma::new(1e5, 1.0)?;
    let shares = Mg1::new(0.9e-5, nearly_constant)?.occupancy(300)?;
    assert_close(shares.iter().sum(), 1.0, 1e-9);
    Ok(())
}
