// Launches the browser that `TEETER_BROWSER` names, with no background networking.

import { execFileSync } from "node:child_process";
import puppeteer from "puppeteer-core";
import { browserName } from "./directories.mjs";

const findProgram = (name) => execFileSync("which", [name], { encoding: "utf8" }).trim();

const OPTIONS_BY_BROWSER = {
  chromium: () => ({
    executablePath: findProgram(process.env.CHROMIUM ?? "chromium"),
    args: [
      "--enable-unsafe-swiftshader",
      "--autoplay-policy=document-user-activation-required",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-quic",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      // Chromium's sandbox refuses to run as root.
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ],
  }),
  firefox: () => ({
    browser: "firefox",
    executablePath: findProgram(process.env.FIREFOX ?? "firefox-esr"),
    // Firefox gets OpenGL from the X server, which `scripts/browser-test` starts.
    headless: false,
    extraPrefsFirefox: {
      "network.dns.disabled": true,
      "network.proxy.type": 0,
      "network.captive-portal-service.enabled": false,
      "network.connectivity-service.enabled": false,
      "dom.push.connection.enabled": false,
      "webgl.force-enabled": true,
      // Without an audio device Firefox has no output channels, and the game would be silent.
      "media.cubeb.force_mock_context": true,
    },
  }),
};

export function launchBrowser() {
  // Software WebGL is slow, so the viewport is small.
  return puppeteer.launch({ ...OPTIONS_BY_BROWSER[browserName](), defaultViewport: { width: 640, height: 360 } });
}
