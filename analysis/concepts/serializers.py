from datetime import UTC, datetime
from typing import Any

from rest_framework import serializers

from analysis.concepts.logs.words import says_not_clicked
from analysis.concepts.models import MAX_COUNT, MAX_QUERY_LENGTH, Concept
from predictor.concepts import choices
from predictor.concepts.relevance import words_of

MAX_RESULTS = 1000
MAX_PHRASES = 50


class Phrase(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=MAX_QUERY_LENGTH, **options)

    def to_internal_value(self, data: Any) -> str:
        if not words_of(text := " ".join(super().to_internal_value(data).split())):
            raise serializers.ValidationError("It has no letter or digit.")
        return text


class PageClick(serializers.Serializer):
    query = Phrase()
    image = serializers.CharField(max_length=2000, help_text="Its id in the study, or its file's name, path or URL.")
    id = serializers.CharField(max_length=200, required=False, help_text="Yours. It makes a resend harmless.")


class PageMark(PageClick):
    mark = serializers.ChoiceField(["click", "misfit"], default="click", allow_null=True)


class SentClick(PageClick):
    study = serializers.SlugField(
        max_length=50, error_messages={"invalid": "Give the study's short name, as in its link."}
    )
    time = serializers.DateTimeField(required=False, help_text="Without it, now.")
    count = serializers.IntegerField(default=1, min_value=1, max_value=MAX_COUNT, help_text="For aggregated clicks.")
    emulated = serializers.BooleanField(default=False, help_text="True where a program made the click.")
    clicked = serializers.BooleanField(default=True, help_text="False where the photo was only shown.")

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        """Other fields are passed over, but not one by which the sender means that this is no click."""
        sent = super().to_internal_value(data)
        if "clicked" not in data:
            for name in data.keys() - self.fields.keys():
                if says_not_clicked(name, data[name]):
                    raise serializers.ValidationError(
                        {"clicked": [f"Send it as false for a photo that was only shown; {name!r} is not read."]}
                    )
        return sent

    def validate_time(self, time: datetime) -> datetime:
        if time < datetime.fromtimestamp(0, UTC):
            raise serializers.ValidationError("It is before 1970.")
        return time


class Receipt(serializers.Serializer):
    stored = serializers.IntegerField(help_text="The new clicks.")
    impressions = serializers.IntegerField(required=False, help_text="The new ones, where any were sent.")
    duplicates = serializers.IntegerField()
    waiting = serializers.IntegerField(required=False, help_text="They are stored when their photos are added.")
    unknown_images = serializers.ListField(child=serializers.CharField(), required=False, help_text="Those photos.")
    position = serializers.IntegerField(help_text="A ranking has these clicks once its `learned_to` reaches this.")


class Search(serializers.Serializer):
    q = Phrase()
    limit = serializers.IntegerField(default=48, min_value=1, max_value=MAX_RESULTS)
    offset = serializers.IntegerField(default=0, min_value=0, max_value=10_000_000)


class Found(serializers.Serializer):
    image = serializers.CharField()
    score = serializers.FloatField(allow_null=True, help_text="Higher fits better. Null without clicks or text search.")
    clicks = serializers.IntegerField(help_text="Relevant ones on this image.")
    mark = serializers.ChoiceField(["click", "misfit"], allow_null=True, help_text="Given on the Search page.")
    thumbnail = serializers.CharField()


class Ranking(serializers.Serializer):
    query = serializers.CharField()
    concept = serializers.CharField(allow_null=True)
    ranked_by = serializers.ChoiceField(["detector", "labels", "text", "variety"])
    starts_from = serializers.ChoiceField(["labels", "text", "variety"], help_text="The order before any click.")
    clicks = serializers.IntegerField(help_text="The relevant ones that the detector has learned.")
    learned_to = serializers.IntegerField(allow_null=True, help_text="The concept's position in the stream.")
    emulated = serializers.BooleanField(help_text="True where the study has emulated clicks.")
    results = Found(many=True)


class Rerank(serializers.Serializer):
    query = Phrase()
    candidates = serializers.ListField(
        child=serializers.CharField(max_length=2000, trim_whitespace=False),
        max_length=MAX_RESULTS,
        help_text="Photos' ids, files' names, paths or URLs, in your own order.",
    )


class Reranked(Found):
    candidate = serializers.CharField(help_text="As it was sent.")
    image = serializers.CharField(allow_null=True, help_text="Null where search has no such photo.")
    thumbnail = serializers.CharField(allow_null=True)


class Reranking(Ranking):
    results = Reranked(many=True)


class ConceptSerializer(serializers.ModelSerializer[Concept]):
    name = Phrase()
    synonyms = serializers.ListField(child=Phrase(), default=list, max_length=MAX_PHRASES)
    exceptions = serializers.ListField(child=Phrase(), default=list, max_length=MAX_PHRASES)
    criterion = serializers.ChoiceField(choices.CRITERIA, default=choices.CRITERION)
    kernel = serializers.ChoiceField(choices.KERNELS, default=choices.KERNEL)
    learned_to = serializers.IntegerField(source="offset", read_only=True)

    class Meta:
        model = Concept
        read_only_fields = ["clicks", "support_vectors"]
        fields = ["id", "name", "synonyms", "exceptions", "criterion", "kernel", "learned_to", *read_only_fields]
