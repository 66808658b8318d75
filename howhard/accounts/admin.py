from django.contrib import admin
from django.contrib.auth.admin import UserAdmin

from howhard.accounts.models import User

admin.site.site_header = admin.site.site_title = "howhard admin"
admin.site.register(User, UserAdmin)
