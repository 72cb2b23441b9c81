"""A certify job, from a dataset to a model and its certificate."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import safetensors.numpy
import torch

from justright.certificates import Bound, Certificate, CertifyResult
from justright.certify.certificate import Claim, gather_evidence, sample_for, write_certificate
from justright.certify.evidence import clip_for
from justright.certify.gaussian import Tensors
from justright.certify.recipes import first_run, posterior_run, shares_of_delta
from justright.compress.description import compact
from justright.compression import CompressedFile
from justright.data.loading import AnyPreprocessing
from justright.data.pool import Pool
from justright.data.preprocessing import ClassTarget, Preprocessing
from justright.engine.networks.base import Network
from justright.engine.networks.build import build_network
from justright.errors import JobFailed
from justright.pipeline.certify_noisy import noisy_layers, random_prior, train_noisy, usable
from justright.pipeline.coded import deliver_coded
from justright.pipeline.coded_for_bound import train_for_bit_count
from justright.pipeline.delivery import amended, deliver
from justright.pipeline.finishing import WEIGHTS_FILE, Delivered, FinishedRun, JobRuns
from justright.pipeline.stages import Stages
from justright.pipeline.training import structure_of
from justright.results import JobResult
from justright.serving import bundle
from justright.spec.certify import CertifyJob, Method


class Candidate(NamedTuple):
    certificate: Certificate
    model: Delivered


def certify(spec: CertifyJob, stages: Stages, job_number: int = 1) -> tuple[JobResult, Delivered]:
    """`job_number` counts the certify jobs on this dataset."""
    job = _Job(spec, stages, job_number)
    candidates = sorted(map(job.candidate, shares_of_delta(spec)), key=_tightness)
    certificate, model = candidates[0]
    bounds = [Bound(**dict(each.certificate)) for each in candidates]
    best_of = f", the tightest of {len(bounds)}" if len(bounds) > 1 else ""
    summary = f"{certificate.statement} Method: {certificate.title}{best_of}."
    model = amended(model, certificate=certificate)
    files = {**model.files, bundle.CERTIFICATE_FILE: certificate.model_dump_json(indent=1).encode()}
    result = CertifyResult(**dict(bounds[0]), summary=summary, candidates=bounds)
    return result, replace(model, files=files)


def _tightness(candidate: Candidate) -> float:
    return candidate.certificate.bound


class _Job:
    """What the methods share is made once, when the first one needs it."""

    def __init__(self, spec: CertifyJob, stages: Stages, number: int) -> None:
        self._spec, self._stages, self._number = spec, stages, number
        self._pool = Pool.load(stages.dataset_folder)
        self._sample = sample_for(spec, self._pool)
        self._first_run = first_run(spec, stages.dataset)

    def candidate(self, method: Method) -> Candidate:
        claim = Claim(self._spec, self._number, self._stages.model_id, method)
        if method == "hold_out":
            model = self._deliver(self._learnt, self._learnt.tensors())
        elif method == "bit_count":
            model = self._coded()
        else:
            claim, model = self._noisy(claim)
        evidence = gather_evidence(claim, model.files, self._pool, self._stages.poll)
        return Candidate(write_certificate(claim, evidence, model.files, self._pool), model)

    @cached_property
    def _preprocessing(self) -> AnyPreprocessing:
        fitted = self._pool.refit(self._sample.outside)
        lack = None
        if isinstance(fitted, Preprocessing) and not fitted.features:
            lack = "no column that varies"
        elif isinstance(fitted.target, ClassTarget) and len(fitted.target.classes) < 2:
            lack = "only one class"
        if lack:
            way_out = "use a learnt prior" if self._spec.is_data_free else "lower bound_share"
            raise JobFailed(
                f"The {len(self._sample.outside):,} rows outside the bound have {lack}, and the "
                f"preprocessing may see no others. Add rows, or {way_out}."
            )
        return fitted

    @cached_property
    def _learnt(self) -> FinishedRun:
        sample = self._sample
        data = self._pool.training_data(self._preprocessing, sample.learnt, sample.watched)
        return usable(
            self._stages.train({"Learn from rows outside the bound": self._first_run}, data)[0]
        )

    @cached_property
    def _network(self) -> Network:
        watched = self._sample.watched
        data = self._pool.training_data(self._preprocessing, watched, watched)
        return build_network(self._first_run.network, data, torch.device("cpu"))

    @cached_property
    def _structure(self) -> dict[str, bytes]:
        return structure_of(self._network, self._stages.dataset.input_shape)

    def _noisy(self, claim: Claim) -> tuple[Claim, Delivered]:
        spec, sample, preprocessing = self._spec, self._sample, self._preprocessing
        run = posterior_run(spec, self._first_run, len(sample.counted))
        prior = random_prior(self._network, run) if spec.is_data_free else self._learnt.tensors()
        noisy = train_noisy(
            self._stages,
            claim,
            run,
            self._pool.training_data(preprocessing, sample.counted, sample.watched),
            noisy_layers(self._network, run, spec.is_data_free),
            prior,
            clip_for(preprocessing.target, spec.clip),
        )
        model = self._deliver(noisy.run, noisy.tensors)
        if not spec.is_data_free:
            means = safetensors.numpy.save(dict(noisy.prior_means))
            model = replace(model, files={**model.files, bundle.PRIOR_FILE: means})
        return replace(claim, sigmas=noisy.sigmas), model

    def _coded(self) -> Delivered:
        """The file pays for all that it takes from the rows, so it may use the dataset's inputs."""
        pool, sample = self._pool, self._sample
        preprocessing = pool.preprocessing
        if self._stages.dataset.task == "regression":
            # Its scale sets the clip, which all of a job's methods must share.
            target = pool.refit(sample.outside).target
            preprocessing = preprocessing.model_copy(update={"target": target})
        preprocessing = compact(preprocessing)
        data = pool.training_data(preprocessing, sample.counted, sample.watched)
        run, content = train_for_bit_count(
            self._stages, self._first_run, data, preprocessing, pool.unit_count
        )
        model = deliver_coded(self._stages, run, content, data.validation)
        file = CompressedFile(bytes=len(content), ratio=4 * model.info.parameters / len(content))
        return amended(model, compressed=file)

    def _deliver(self, run: FinishedRun, tensors: Tensors) -> Delivered:
        stages, own = self._stages, {WEIGHTS_FILE: safetensors.numpy.save(dict(tensors))}
        own |= self._structure
        layout = self._network.layout
        size = sum(tensors[name].size for name in (*layout.weights, *layout.biases))
        exported = replace(
            run,
            outcome=run.outcome and run.outcome.model_copy(update={"parameters": size}),
            read=lambda name: own[name] if name in own else run.read(name),
        )
        trained = JobRuns(stages.dataset, stages.dataset_folder, [exported])
        return deliver(trained, {run.id: 1}, stages.model_id, stages.job_id, self._preprocessing)
