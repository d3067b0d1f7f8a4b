ANYONE, USER, VIEWER, MANAGER, ADMIN, SUPERUSER = range(6)
SITE, API = "/sites/{site}/", "/api/v1/"
SECRET = "Confidential"
