"""Trainer, with batches encoded on the fly, a rate for the encoder, scores on whole records, and safe checkpoints."""

import logging
from collections.abc import Sequence
from functools import partial
from numbers import Integral
from pathlib import Path

import torch
from accelerate.utils import gather_object
from safetensors.torch import load_file, save_file
from torch.optim.lr_scheduler import LRScheduler, StepLR
from tqdm.auto import tqdm
from transformers import PrinterCallback, ProgressCallback, Trainer, TrainerControl, TrainerState
from transformers.integrations import get_available_reporting_integrations

from hf_lattice.corpora.corpus import Records
from hf_lattice.io.errors import InputError
from hf_lattice.models.modeling_lattice import LatticePreTrainedModel
from hf_lattice.models.tokenization_lattice import LatticeTokenizer
from hf_lattice.runtime.checkpoints import make_pipeline
from hf_lattice.tasks import get_task
from hf_lattice.tasks.preprocessors import Example, encode_examples
from hf_lattice.tasks.task import Prediction, Report
from hf_lattice.train.adversary import adversarial_step
from hf_lattice.train.arguments import LatticeTrainingArguments
from hf_lattice.train.callbacks import Progress, SaveAndStop, WeightAverage, out_of_patience
from hf_lattice.train.checkpointing import Checkpoints, OutputFolder, explaining_failure
from hf_lattice.train.gpu.fixed_shapes import Batch, with_fixed_shapes
from hf_lattice.train.gpu.replay import Replay, can_replay
from hf_lattice.train.optimization import build_optimizer, freeze_lower_layers
from hf_lattice.train.sampling import Examples

logger = logging.getLogger(__name__)

_WEIGHTS, _AVERAGE = "model.safetensors", "average.safetensors"


def collate(tokenizer: LatticeTokenizer, examples: Sequence[Example]) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array) for name, array in encode_examples(tokenizer, examples).items()}


class LatticeTrainer(Trainer):
    """
    Args:
        dev: May be empty.
        stage: Names a stage that comes before the last, whose checkpoints are kept apart.
        pretrained: Whether the weights come from the base or from a checkpoint.
    """

    args: LatticeTrainingArguments
    control: TrainerControl

    def __init__(
        self,
        model: LatticePreTrainedModel,
        tokenizer: LatticeTokenizer,
        args: LatticeTrainingArguments,
        train: Records,
        dev: Records,
        folder: OutputFolder,
        *,
        stage: str = "",
        pretrained: bool = False,
    ) -> None:
        config, self.task = model.config, get_task(model.config.model_type)
        examples = self.task.examples(config, tokenizer, train)
        _refuse_unusable(args, self.task.unsupported(config), examples)
        args.resolve_metric(self.task.metrics(config))
        args.resolve_selection(len(dev))
        args.resolve_steps(len(examples))
        self.loss_examples = self.task.examples(config, tokenizer, dev) if args.metric_for_best_model == "loss" else []
        if args.frozen_layers:
            freeze_lower_layers(model, args.frozen_layers)
        self.replay = Replay() if can_replay(config, args) else None
        if args.cuda_graphs and self.replay is None:
            logger.warning("cuda_graphs has no effect: it needs one GPU, BERT or a small encoder, and plain steps")
        self.folder, self.checkpoints = folder, Checkpoints(folder.stage(stage) if stage else folder.work)
        # `checkpoints` applies the limit. Trainer would remove a checkpoint before the next one is complete.
        args.output_dir, self.limit, args.save_total_limit = str(self.checkpoints.path), args.save_total_limit, None
        self.encode = partial(collate, tokenizer)
        super().__init__(
            model=model,
            args=args,
            data_collator=self.encode if self.replay is None else partial(with_fixed_shapes, config, self.encode),
            train_dataset=Examples(examples, args),
            eval_dataset=dev,
            callbacks=[SaveAndStop(), Progress(), *filter(None, [self.replay])],
        )
        config.__dict__.pop("use_cache", None)  # Trainer's, for language models.
        self.remove_callback(PrinterCallback)
        self.remove_callback(ProgressCallback)
        self.optimizer = build_optimizer(model, args, pretrained)
        self.average = WeightAverage(dict(model.named_parameters()) if args.average_weights else {})
        self.add_callback(self.average)
        torch.backends.cuda.enable_cudnn_sdp(False)  # It would build a plan for each shape of batch.
        self.pipe = make_pipeline(model, tokenizer, args.device)

    def fit(self) -> None:
        """Trains, or resumes from the last complete checkpoint, and loads the weights to keep."""
        latest = next(map(self.checkpoints.at, self.checkpoints.steps()), None)
        if latest:
            logger.info("Resuming from %s", latest)
            self.state = TrainerState.load_from_json(str(latest / "trainer_state.json"))
            self._load_weights(latest)
        if not (latest and (out_of_patience(self.args, self.state) or self.state.global_step >= self.state.max_steps)):
            self.train(resume_from_checkpoint=latest and str(latest))
            self._unwrap()
        self.accelerator.wait_for_everyone()
        self.args.keep_best = self.state.best_global_step in self.checkpoints.steps()
        if self.args.keep_best:
            self._load_weights(self.checkpoints.at(self.state.best_global_step))
        else:
            self.state.best_global_step = self.state.global_step
        self.average.swap()
        if not all(weight.isfinite().all() for weight in self.model.parameters() if weight.requires_grad):
            raise InputError("the training diverged, so no model is saved; lower --learning-rate, and pass --overwrite")

    def predict_records(self, records: Records) -> list[Prediction]:
        """A prediction for each record, made as it is for users. Distributed processes share the work."""
        self.model.eval()
        rank, world = self.args.process_index, self.args.world_size
        share = records[len(records) * rank // world : len(records) * (rank + 1) // world]
        size = self.args.per_device_eval_batch_size if "per_device_eval_batch_size" in self.args.named else None
        results = self.task.stream(self.pipe, share, size)
        done = list(tqdm(results, "Predicting", len(share), leave=False, delay=2, disable=bool(rank) or None))
        return gather_object(done)

    def score(self, records: Records) -> Report:
        return self.task.score(self.model.config, records, self.predict_records(records))

    def training_step(self, model: torch.nn.Module, inputs: Batch, num_items_in_batch: object = None) -> torch.Tensor:
        run = partial(super().training_step, model, num_items_in_batch=num_items_in_batch)
        step = partial(run, inputs) if self.replay is None else partial(self.replay, run, inputs)
        if not self.args.adversarial:
            return step()
        return adversarial_step(step, self.model.get_input_embeddings(), self.args.adversarial)

    def evaluate(self, *args: object, **kwargs: object) -> dict[str, float]:
        """Scores dev, whatever Trainer passes."""
        self.average.swap()
        scores = self.score(self.eval_dataset)
        metrics = {"eval_loss": self._dev_loss()} if self.loss_examples else {}
        self.average.swap()
        metrics |= {f"eval_{name}": scores[name] for name in self.task.metrics(self.model.config)}
        self.log(dict(metrics))
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def create_scheduler(self, num_training_steps: int, optimizer: torch.optim.Optimizer | None = None) -> LRScheduler:
        if self.args.epoch_decay is not None:
            steps = self.args.steps_per_epoch(len(self.train_dataset))
            self.lr_scheduler = StepLR(self.optimizer, steps, self.args.epoch_decay)
        try:
            return super().create_scheduler(num_training_steps, optimizer)
        except TypeError as error:
            raise InputError(f"lr_scheduler_kwargs does not fit lr_scheduler_type: {error}") from error

    @torch.no_grad()
    def _dev_loss(self) -> float:
        """The mean over dev's examples. Distributed processes share the work."""
        size, share = self.args.eval_batch_size, self.loss_examples[self.args.process_index :: self.args.world_size]
        total = torch.zeros((), device=self.args.device)
        for start in range(0, len(share), size):
            batch = share[start : start + size]
            total += self.model(**self._prepare_inputs(self.encode(batch))).loss * len(batch)
        return float(self.accelerator.reduce(total, "sum")) / len(self.loss_examples)

    def _unwrap(self) -> None:
        """Takes off what training put on the model, so that it predicts in full precision and can be trained again."""
        self.model_wrapped = self.model
        for name in ("forward", "_original_forward", "_is_accelerate_prepared"):
            self.model.__dict__.pop(name, None)
        if self.args.gradient_checkpointing:
            self.model.gradient_checkpointing_disable()

    def _determine_best_metric(self, metrics: dict[str, float], trial: object) -> bool:
        return not self.args.keep_best or bool(super()._determine_best_metric(metrics, trial))

    def _get_train_sampler(self, train_dataset: object = None) -> Examples:
        return self.train_dataset

    def _load_weights(self, checkpoint: Path) -> None:
        self.model.load_state_dict(load_file(checkpoint / _WEIGHTS))
        for name, saved in load_file(checkpoint / _AVERAGE).items():
            self.average.average[name].copy_(saved)

    def _save(self, output_dir: str, state_dict: object = None) -> None:
        """The weights alone. Trainer would also pickle the arguments, with the Hub's token in them."""
        if not self.args.should_save:
            return
        Path(output_dir).mkdir(parents=True, exist_ok=True)
        for file, weights in ((_WEIGHTS, self.model.state_dict()), (_AVERAGE, self.average.average)):
            # Moving to the CPU also parts an LSTM's weights, which cuDNN keeps in one storage.
            save_file({name: weight.cpu().contiguous() for name, weight in weights.items()}, Path(output_dir, file))

    def _save_checkpoint(self, model: torch.nn.Module, trial: object) -> None:
        if (step := self.state.global_step) in self.checkpoints.steps():
            return
        with explaining_failure(self.checkpoints.at(step)):
            super()._save_checkpoint(model, trial)
        self.accelerator.wait_for_everyone()
        if self.args.should_save:
            self.checkpoints.mark_complete(step, self.state.best_global_step, self.limit or 1, self.folder.seconds())
        self.accelerator.wait_for_everyone()


def _refuse_unusable(args: LatticeTrainingArguments, unsupported: dict[str, str], examples: list[Example]) -> None:
    for name, reason in unsupported.items():
        if getattr(args, name):
            raise InputError(f"{name} cannot be set: {reason}")
    if args.label_smoothing_factor and not all(isinstance(example.label, Integral) for example in examples):
        raise InputError("label_smoothing_factor cannot be set: the teacher's labels are soft already")
    if missing := set(args.report_to) - set(get_available_reporting_integrations() if args.report_to else ()):
        raise InputError(f"report_to names {min(missing)}, which is not installed or not known to transformers")
