"""A driver for mutation tests that fails if the product rejects every input, or none."""

from tsunami_core.errors import InputError


def check_mutations(mutations, verify, min_accepted_fraction):
    """Call `verify(mutation)` for each mutation, and return the results of the accepted ones.

    `verify` raises `InputError` to reject a mutation; any other exception fails the test.
    """
    results, rejected_count = [], 0
    for mutation in mutations:
        try:
            results.append(verify(mutation))
        except InputError as error:
            assert str(error), f"mutation {mutation!r} was rejected without a message"
            rejected_count += 1
        except Exception as error:
            error.add_note(f"mutation: {mutation!r}")
            raise
    mutation_count = len(results) + rejected_count
    assert rejected_count > 0, f"all {mutation_count} mutations were accepted"
    assert len(results) >= min_accepted_fraction * mutation_count, (
        f"only {len(results)} of {mutation_count} mutations were accepted"
    )
    return results
