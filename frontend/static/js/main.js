// Bring the page to life: each element with a data-view gets the function of that name.

import { kinds, remedies, revise } from "./dataset/changes.js";
import { upload } from "./dataset/upload.js";
import { deleting } from "./deleting.js";
import { newJob } from "./forms/new-job.js";
import { samples } from "./forms/samples.js";
import { localMoment } from "./format.js";
import { jobList } from "./job-list.js";
import { lesson } from "./job/lesson.js";
import { job } from "./job/page.js";
import { model } from "./model/page.js";
import { verify } from "./model/verify.js";
import { compressForm } from "./staged/compress-form.js";
import { staged } from "./staged/page.js";
import { auto } from "./study/auto.js";
import { study } from "./study/page.js";
import { tokens } from "./tokens.js";
import { workers } from "./workers.js";
import { onEachPage } from "./navigation.js";

const VIEWS = { auto, compressForm, deleting, job, jobList, kinds, lesson, model, newJob, remedies, revise, samples, staged, study, tokens, upload, verify, workers };

onEachPage((main) => {
  for (const time of main.querySelectorAll("time")) time.textContent = localMoment(time.dateTime);
  for (const root of main.querySelectorAll("[data-view]")) VIEWS[root.dataset.view](root);
});
