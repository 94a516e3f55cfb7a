// The page that takes the one file for which an assistant is waiting.

import { byId, sending, takeFiles, upload } from "./upload.js";

takeFiles(([file]) =>
  sending([file], async (signal, bar) => {
    await upload(byId("upload").dataset.uploadAddress, file, signal, (bytes) => (bar.value = bytes));
    byId("arrived").querySelector("bdi").textContent = file.name;
    [byId("upload").hidden, byId("arrived").hidden] = [true, false];
    byId("arrived").focus();
  }),
);
