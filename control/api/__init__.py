from control.api import members, routes
from web.api.router import Router

router = Router()
router.add_router("", members.router)
router.add_router("", routes.router)
