"""The example notebook, in a real kernel."""

import nbclient
import nbformat

REDEFINED = """
@always
def only_the_largest_wins(world):
    return True

def beats(claim, ctx):
    return 1 / 0

jeton.check(Patient, "ring:3")
"""


def test_the_notebook_shows_pages_a_plot_and_a_table(examples, tmp_path):
    notebook = nbformat.read(examples / "election.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(REDEFINED))
    # The kernel's sockets are then files in this test's folder.
    client = nbclient.NotebookClient(notebook, timeout=120)
    client.km = client.create_kernel_manager()
    client.km.transport, client.km.ip = "ipc", str(tmp_path / "kernel")
    client.execute(cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    refuted, held, run, plot, table, redefined = (it.data for it in outputs if "data" in it)
    assert "A counterexample" in refuted["text/plain"] and "<iframe" in refuted["text/html"]
    assert "VIOLATED  only_the_largest_wins" in refuted["text/plain"]
    assert "only_the_largest_wins" in held["text/html"]
    assert "holds: on every schedule" in held["text/html"]
    assert "<iframe" in run["text/html"] and "Claim" in run["text/html"]
    assert "Patient.py" in plot["image/svg+xml"] and "franklin" in table["text/html"]
    assert "return 1 / 0" in redefined["text/plain"]
