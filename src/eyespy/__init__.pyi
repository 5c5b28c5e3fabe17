from .answers.compare import compare as compare
from .browser.review.command import review_answers as review_answers
from .common.errors import EyespyError as EyespyError
from .exchange.adopt.command import adopt as adopt
from .exchange.export.command import export as export
from .exchange.importing import import_files as import_files
from .exchange.textgrids.importing import import_textgrids as import_textgrids
from .lab.demo import demo as demo
from .lab.doctor import check_study_rig as check_study_rig
from .lab.live import recover_session as recover_session
from .lab.live import run_session as run_session
from .lab.roster import rate_session as rate_session
from .lab.roster import study_status as study_status
from .lab.simulating import simulate_participants as simulate_participants
from .lab.withdrawal import withdraw_participant as withdraw_participant
from .pipeline.analyze import analyze as analyze
from .pipeline.attend.command import attend as attend
from .pipeline.classify.command import classify as classify
from .pipeline.classify.predict import predict as predict
from .pipeline.heatmap.command import heatmaps as heatmaps
from .pipeline.source import load_source as load_source
from .recordings.read import read_recording as read_recording
from .speech.folders import transcribe as transcribe
from .stimuli.build import build_stimuli as build_stimuli
from .stimuli.mnist.matching import match_digits as match_digits
from .stimuli.new_study import init_study as init_study

__version__: str
