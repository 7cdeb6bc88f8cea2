"""A reader's first minutes, in a real browser."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

CHAPTER = Path(__file__).parents[2] / "notebooks" / "01_five_minutes.ipynb"
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def lab(tmp_path):
    shutil.copy(CHAPTER, tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = [
        f"--port={port}",
        "--ip=127.0.0.1",
        "--no-browser",
        "--allow-root",
        "--IdentityProvider.token=test",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    homes = "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTERLAB_WORKSPACES_DIR"
    env = os.environ | {name: str(tmp_path / f".{name}") for name in homes}
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(
        command, cwd=tmp_path, env=env, stderr=subprocess.PIPE, text=True
    ) as server:
        assert any("is running at" in line for line in server.stderr)
        yield f"http://127.0.0.1:{port}/lab/tree/{CHAPTER.name}?token=test"
        server.terminate()
        server.communicate()


@pytest.mark.skipif(not BROWSER, reason="the browser test needs chromium on the PATH")
def test_run_a_chapter_drag_a_slider_and_upload(lab, tmp_path):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=QUIET)
        page = browser.new_page(viewport={"width": 1200, "height": 16000})  # all cells in view
        expect.set_options(timeout=90_000)
        page.goto(lab)
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        page.wait_for_function(f"{kernel}?.status == 'idle'", timeout=120_000)
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")

        widget = page.locator(".widget-vbox", has=page.locator(".noUi-handle")).first
        picture, handle = widget.locator("img"), widget.locator(".noUi-handle").first
        expect(picture).to_be_visible()
        before, address = picture.screenshot(), picture.get_attribute("src")
        at_top = float(handle.get_attribute("aria-valuenow")) == float(
            handle.get_attribute("aria-valuemax")
        )
        handle.hover()
        box = handle.bounding_box()
        page.mouse.down()
        page.mouse.move(box["x"] + (-80 if at_top else 80), box["y"], steps=5)
        page.mouse.up()
        expect(picture).not_to_have_attribute("src", address)
        assert picture.screenshot() != before

        (tmp_path / "notes.txt").write_text("no photo")
        with page.expect_file_chooser() as chooser:
            page.locator(".widget-upload").first.click()
        chooser.value.set_files(tmp_path / "notes.txt")
        expect(page.get_by_text("notes.txt: not an image file")).to_be_visible()
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
