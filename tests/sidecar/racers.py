"""racers.py MANIFESTS STORE PLAN: forks for each call, as a pre-forking server would, and prints the effects."""

import json
import multiprocessing
import sys

from apc import Gate


def main(manifests, store, plan):
    calls = json.loads(plan)
    forking = multiprocessing.get_context("fork")
    start, results = forking.Barrier(len(calls)), forking.Queue()
    with Gate.local(manifests, store, opa_timeout=60) as gate:
        # Leaves a connection to OPA open, which the children must not share.
        gate.session(calls[0][0]).check(calls[0][1])

        def decide(index, session_id, tool):
            session = gate.session(session_id)
            start.wait()
            results.put((index, session.decide(tool).effect))
            gate.close()

        racers = [forking.Process(target=decide, args=(index, *call)) for index, call in enumerate(calls)]
        for racer in racers:
            racer.start()
        effects = dict(results.get(timeout=100) for _ in racers)
        for racer in racers:
            racer.join()
    print(json.dumps([effects[index] for index in range(len(calls))]))


if __name__ == "__main__":
    main(*sys.argv[1:])
