// A run's diagnosis, and the button that submits the job which it suggests.

import { get, submitJob } from "../api.js";
import { act, part, setText } from "../dom.js";
import { counted, figure } from "../format.js";
import { paced } from "../pacing.js";
import { isFinished } from "./stream.js";

const REST_MS = 1000;

export class Diagnosis {
  #run = null;

  constructor(root, runId) {
    this.root = root;
    // Points do not carry it, so it is asked for while they come.
    this.ask = paced(async () => {
      const run = isFinished(this.#run) ? null : await get(`/runs/${runId}`).catch(() => null);
      if (run && !isFinished(this.#run)) this.show(run);
    }, REST_MS);
    const button = part(root, "next-job");
    button.onclick = () =>
      act(root, button, async () => {
        const job = await submitJob(this.#run.diagnosis.next_job);
        location.assign(`/jobs/${job.id}`); // A full load, which ends this page's stream.
      });
  }

  catchUpWith(epoch) {
    if (epoch > this.#run.epoch) this.ask();
  }

  show(run) {
    this.#run = run;
    const { root } = this;
    part(root, "diagnosis").hidden = !run.diagnosis;
    if (!run.diagnosis) return;
    const { label, summary, evidence, advice } = run.diagnosis;
    const size = `${counted(evidence.parameters, "parameter")} and ${counted(evidence.training_values, "training value")}`;
    part(root, "fit").dataset.fit = label;
    setText(part(root, "fit"), label.replace("_", " "));
    setText(part(root, "evidence"), summary);
    setText(part(root, "context"), `For context: guessing scores ${figure(evidence.guessing_loss)}, and there are ${size}.`);
    setText(part(root, "next-job"), advice);
  }
}
