from trials.api import judgments, pilots, studies
from web.api.router import Router

router = Router()
for module in (studies, pilots, judgments):
    router.add_router("", module.router)
