# mypy: disable-error-code="import"
"""The built-in operations in cupyx.scipy.ndimage and CuPy."""

from concurrent.futures import ThreadPoolExecutor

import cupy
import ops_harness
from cupyx.scipy import ndimage
from ops_harness import Form


def compile_together(forms: list[Form]) -> None:
    """Compiling takes far longer than timing. A failure here comes again when the form is timed."""

    def warm(form: Form) -> None:
        cupy.cuda.Device().use()
        form.call()

    with ThreadPoolExecutor(6) as pool:
        for form in forms:
            pool.submit(warm, form)


def main() -> None:
    args = ops_harness.parse_arguments(__doc__)
    first = ops_harness.random_volume(args.size)
    u = cupy.asarray(first)
    device = cupy.cuda.Device()
    forms = ops_harness.ndimage_forms(cupy, ndimage, u, cupy.empty_like(u), device.synchronize)
    forms = ops_harness.selected(forms, args)
    compile_together(forms)
    name = cupy.cuda.runtime.getDeviceProperties(device.id)["name"].decode()
    peer = {"name": "CuPy", "version": cupy.__version__, "device": name}
    ops_harness.report(peer, forms, first, cupy.asnumpy)


if __name__ == "__main__":
    main()
