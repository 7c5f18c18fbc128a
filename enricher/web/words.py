"""What the pages call the product's things."""

from enricher.decision import Decision
from enricher.web.language import _


def names() -> dict[str, dict[str, str]]:
    return {
        "targets": {"subjects": _("Headings"), "classes": _("Classes")},
        "grades": {
            Decision.ACCEPTED: _("Accept"),
            Decision.TOO_BROAD: _("True, but too broad"),
            Decision.REJECTED: _("Reject"),
        },
        "decisions": {
            Decision.ACCEPTED: _("accepted"),
            Decision.TOO_BROAD: _("too broad"),
            Decision.REJECTED: _("rejected"),
        },
        "statuses": {
            "pending": _("Awaiting review"),
            "accepted": _("Reviewed, with labels"),
            "rejected": _("Reviewed, without labels"),
            "none": _("Without proposals"),
        },
        "confidences": {"sure": _("Sure"), "fair": _("Fair"), "doubtful": _("Doubtful")},
        "fields": {
            "authors": _("Author"),
            "series": _("Series"),
            "publisher": _("Publisher"),
            "keywords": _("Keyword"),
            "lcc": _("LC class"),
            "packages": _("Package"),
        },
    }
