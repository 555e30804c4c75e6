# A one-folder application: `pip install . pyinstaller && pyinstaller installer.spec` writes dist/rgbtrack/.
from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata

ours = ["rgbtrack", "rgbtrack_app", "rgbtrack_foundationpose", "rgbtrack_nvdiffrast"]
# Plugins are found through entry points, and these libraries are imported by name, so analysis cannot see them.
hidden = [module for package in ours for module in collect_submodules(package)]
hidden += ["torch", "transformers", "huggingface_hub", "onnxruntime", "cascadio", "vispy.app.backends._pyside6"]
hidden += collect_submodules("transformers.models.dinov2")
hidden += [f"matplotlib.backends.backend_{kind}" for kind in ("agg", "svg", "pdf")]
data = copy_metadata("rgbtrack", recursive=True) + [("LICENSE", ".")]
for package in ("rgbtrack", "rgbtrack_app", "vispy", "kernels", "trimesh"):
    data += collect_data_files(package)

analysis = Analysis(
    ["main.py"],
    pathex=[".", "app", "plugins"],
    binaries=collect_dynamic_libs("cascadio"),
    datas=data,
    hiddenimports=hidden,
    excludes=["tkinter", "pytest", "mypy", "IPython"],
    # numba keeps compiled code only for functions whose source file it can find.
    module_collection_mode={"rgbtrack": "py"},
)
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="rgbtrack", icon="app/rgbtrack_app/icon.png")
COLLECT(program, analysis.binaries, analysis.datas, name="rgbtrack")
