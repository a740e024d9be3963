"""On a long suite: the gate's time and memory against bare pytest, with and without xdist."""

from benchmarks import projects
from benchmarks.synthetic import cost


def main() -> None:
    for project, checkout in projects.prepared(
        projects.parser(__doc__, ["packaging"]).parse_args()
    ):
        for workers, counted in (("-n2", False), ("-n2", True), ("-n0", True)):
            with checkout.scratch():
                project.edit(checkout)
                gate = cost(checkout, "pytest", "--reflexion", workers)
                checkout.require("reflexion", "verify")
                if counted:  # the first run warms up
                    bare = cost(checkout, "pytest", workers)
                    size = (checkout.root / ".reflexion/evidence.json").stat().st_size
                    ratios = [f"{ours / limit:.2f}" for ours, limit in zip(gate, bare, strict=True)]
                    print(f"{project.name} {workers}: pytest {bare}, gate {ratios}", flush=True)
                    print(f"  a bundle of {size:,} bytes")


if __name__ == "__main__":
    main()
